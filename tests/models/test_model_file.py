import io
import json
import zipfile
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wattsieve import InputError, load
from wattsieve.appliances import catalogue
from wattsieve.appliances.pulse_prior import PulsePrior
from wattsieve.engines.context.engine import _DECODERS
from wattsieve.engines.decoders.contests import Contests
from wattsieve.engines.decoders.pulse import PulseDecoder
from wattsieve.engines.decoders.rhythm import RhythmDecoder
from wattsieve.engines.decoders.threshold import ThresholdDecoder
from wattsieve.engines.registry import _ENGINES
from wattsieve.models import model_file
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.sources import read_recording
from wattsieve.signal.runs import rows_in_runs

STORED = Path(__file__).parent / "stored"
FORESTS = ("on", "watts")


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(path, contents):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return path


def test_a_saved_model_is_the_same_model(model, model_path, home, tmp_path):
    loaded = load(model_path)
    assert (loaded.appliances, loaded.period_s, loaded.seed, loaded.checks) == (model.appliances, 30, 0, model.checks)
    assert loaded.span == ("2024-03-04T00:00:00+00:00", "2024-03-11T00:00:00+00:00")
    pd.testing.assert_frame_equal(loaded.disaggregate(home), model.disaggregate(home))
    loaded.save(tmp_path / "again.model")
    assert (tmp_path / "again.model").read_bytes() == model_path.read_bytes()


@pytest.mark.parametrize("path", sorted(STORED.glob("*.model")), ids=lambda path: path.stem)
def test_stored_models_give_the_results_that_they_always_gave(path):
    model, [*splits] = load(path), STORED.glob(f"{path.stem.partition('-')[2]}.*.parquet")
    assert splits
    for stored in map(pd.read_parquet, splits):
        readings = read_recording(stored[model.inputs], ReadOptions(weather=stored.get("temperature")))
        expected = stored.drop(columns=[*model.inputs[1:], "temperature"], errors="ignore")
        split = model.disaggregate(readings)
        assert list(split) == list(expected)
        # Another processor may round a rule's output differently, and tip a rare row.
        assert np.isclose(split, expected, atol=0.5, equal_nan=True).mean() > 0.999
        for row, watts in stored.attrs.get("provisional", {}).items():
            assert model.provisional(readings.rows(0, int(row) + 1)) == pytest.approx(watts, abs=0.5)
        for name, rules in stored.attrs.get("rules", {}).items():
            assert model.rules()[name] == rules


def test_a_released_model_knows_what_each_appliance_was_learnt_from():
    sources = {name: check.learnt_from for name, check in load(STORED / "format1-joined-shipped.model").checks.items()}
    assert sources == {"dishwasher": "submeters", "fridge": "other homes", "kettle": "other homes"}


def test_every_format_version_has_a_stored_model():
    versions = {json.loads(members(path)["model.json"])["format_version"] for path in STORED.glob("*.model")}
    assert versions == set(range(1, model_file.FORMAT_VERSION + 1))


def test_every_engine_and_decoder_has_a_stored_model():
    documents = [json.loads(members(path)["model.json"]) for path in STORED.glob("format2-*.model")]
    names = {node[key] for node, key in places(documents) if key == "name" and isinstance(node[key], str)}
    assert names >= {*_ENGINES, *_DECODERS}, "Add one to scripts/store_fixtures.py."


def test_a_stored_context_model_has_every_optional_part():
    engine = load(STORED / "format2-context-trained.model").engine
    assert engine.shortcuts_.hold_s and engine.live_features_ and all(engine.rules().values())
    assert [name for name, one in engine.learnt_.items() if one.heater] == ["dishwasher", "washing_machine"]


def test_a_newer_model_says_to_upgrade(model_path, tmp_path):
    contents = members(model_path)
    contents["model.json"] = json.dumps(json.loads(contents["model.json"]) | {"format_version": 99})
    with pytest.raises(InputError, match=r"new\.model: a newer wattsieve.*Upgrade"):
        load(zipped(tmp_path / "new.model", contents))


def test_a_pickled_array_is_refused(model_path, tmp_path):
    pickled = io.BytesIO()
    np.save(pickled, np.array([{"a": 1}], object), allow_pickle=True)
    contents = members(model_path)
    with pytest.raises(InputError, match="allow_pickle"):
        load(zipped(tmp_path / "bad.model", contents | {list(contents)[-1]: pickled.getvalue()}))


def test_an_oversized_model_is_refused_before_it_is_unpacked(model_path, monkeypatch):
    monkeypatch.setattr(model_file, "LARGEST_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="the limit for a model"):
        load(model_path)


@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_a_cut_or_altered_file_is_refused_or_unharmed(model_path, tmp_path_factory, where, cut):
    original = model_path.read_bytes()
    position, path = int(where * len(original)), tmp_path_factory.mktemp("fuzz") / "fuzzed.model"
    path.write_bytes(
        original[:position] + (b"" if cut else bytes([original[position] ^ 85]) + original[position + 1 :])
    )
    try:
        load(path).save(path)
    except InputError as error:
        assert "fuzzed.model" in str(error)
    else:
        assert path.read_bytes() == original


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list) and key != "sentences":
            yield from places(node[key])


@settings(max_examples=150)
@given(st.sampled_from(sorted(STORED.glob("*.model"))), st.randoms(use_true_random=False))
def test_an_edited_model_is_refused_or_still_splits(home, tmp_path_factory, source, random):
    contents = members(source)
    document = json.loads(contents["model.json"])
    if random.random() < 0.6:
        node, key = random.choice(list(places(document)))
        node[key] = random.choice([None, -1, 0, 10**12, float("nan"), "text", [], {}, [[1]], True])
    else:
        name = random.choice(sorted(contents.keys() - {"model.json"}))
        array, altered = np.load(io.BytesIO(contents[name])), io.BytesIO()
        np.save(altered, random.choice([array[:0], array[1:], array.T, array * 0 - 5, array + 30_000, array.ravel()]))
        contents[name] = altered.getvalue()
    path = zipped(tmp_path_factory.mktemp("fuzz") / "edited.model", contents | {"model.json": json.dumps(document)})
    readings = pd.read_parquet(STORED / "context-fast.60s.parquet").filter(like="mains").iloc[:200]
    try:
        edited = load(path)
        split = edited.disaggregate(readings)
    except InputError:
        return
    np.testing.assert_allclose(split.drop(columns="mains").sum(axis=1, skipna=False), split.mains, rtol=1e-4)
    assert set(edited.verdicts.values()) <= {"good", "rough", "unreliable"}
    assert all(isinstance(rule, str) for rules in edited.rules().values() for rule in rules)


@pytest.mark.parametrize(
    ("stored", "keys"),
    [
        *(("context-fast", (trees, forest, "features")) for trees in ("first", "second", "live") for forest in FORESTS),
        ("context-fast", ("own_steps", "features")),
        ("context-fast", ("rulebook", "columns")),
        ("anfis", ("tree", "features")),
    ],
)
def test_an_index_that_a_kernel_would_follow_out_of_its_table_is_refused(stored, keys):
    engine = load(STORED / f"format2-{stored}.model").engine
    state = engine.state()
    type(engine).from_state(state)
    reduce(getitem, keys, next(iter(state["learnt"].values())) if "learnt" in state else state)[...] = 9999
    with pytest.raises(ValueError, match=r"do not exist|does not match"):
        type(engine).from_state(state)


@pytest.mark.parametrize(("ids", "words"), [(["watts"], "do not exist"), (["moon_phase"], "does not have")])
def test_live_trees_need_the_features_that_they_read(model, ids, words):
    with pytest.raises(ValueError, match=words):
        type(model.engine).from_state(model.engine.state() | {"live_features": ids})


def test_a_saved_model_gives_the_same_live_power(model, model_path, home):
    past = home.rows(0, int(np.nanargmax(home.channels["kettle"])) + 1)
    assert load(model_path).provisional(past) == model.provisional(past)


@pytest.mark.parametrize("path", sorted(STORED.glob("*.model")), ids=lambda path: path.stem)
def test_a_stored_model_relies_on_no_default_and_not_on_the_catalogue(path, monkeypatch):
    readings = pd.read_parquet(STORED / "context-fast.60s.parquet").filter(like="mains")
    before = load(path).disaggregate(readings)
    monkeypatch.setattr(catalogue, "KINDS", [])
    for kind in (ThresholdDecoder, PulseDecoder, RhythmDecoder, Contests, PulsePrior):
        monkeypatch.setattr(kind.__init__, "__kwdefaults__", {})
    pd.testing.assert_frame_equal(load(path).disaggregate(readings), before)


@pytest.fixture(scope="module")
def pretrained(tmp_path_factory):
    """A model like the one that shipped in format 1, which has yet to adapt."""
    contents = members(STORED / "format1-shipped-adapted.model")
    document = json.loads(contents["model.json"])
    document["state"]["profiles"] = None
    return load(zipped(tmp_path_factory.mktemp("old") / "old.model", contents | {"model.json": json.dumps(document)}))


def test_a_released_pretrained_model_finds_this_kettles_watts_and_this_fridges_cycle(pretrained, home):
    assert not pretrained.engine.profiles
    engine = pretrained.adapted(home).engine
    assert engine.profiles["kettle"].watts == pytest.approx(2900, rel=0.04)
    assert engine.decoders_[0].lengths[1].argmax() == pytest.approx(20, abs=2)
    assert pretrained.adapted(home, "kettle,fridge").appliances == ["fridge", "kettle"]


@pytest.mark.parametrize("name", ["fridge", "kettle", "dishwasher"])
def test_a_released_pretrained_model_does_not_invent_an_appliance(pretrained, home, name):
    without = home.with_channels({"mains": home.mains - home.channels[name]})
    assert np.nansum(pretrained.split(without).watts.channels[name]) < 0.1 * np.nansum(home.channels[name])


def test_a_released_pretrained_model_rejects_a_lookalike_once_it_has_adapted(pretrained, home):
    starts = np.random.default_rng(0).integers(0, len(home) - 100, 40)
    is_on = rows_in_runs(np.column_stack([starts, starts + 50]), len(home))
    fooled = home.with_channels({"mains": home.mains + np.float32(130) * is_on})
    splits = pretrained.split_rows(fooled, 0, len(home)), pretrained.split(fooled).watts
    unadapted, adapted = (np.nanmean((split.channels["fridge"] - home.channels["fridge"])[is_on]) for split in splits)
    assert abs(adapted) < 0.1 * 130 < unadapted


def test_a_released_fast_model_changes_to_its_slow_trees_at_40_seconds():
    model = load(STORED / "format1-context-fast.model")
    assert [model.route_for(period_s) is model.routes[1] for period_s in (39, 40)] == [False, True]


def test_a_released_model_keeps_both_its_thresholds_and_knows_what_was_marked(tmp_path):
    contents = members(STORED / "format1-context.model")
    document = json.loads(contents["model.json"])
    first = document["state"]["appliances"][0]
    first["caution"], document["checks"][first["name"]]["mae"] = [10, 200], None
    model = load(zipped(tmp_path / "old.model", contents | {"model.json": json.dumps(document)}))
    decoder = model.engine.decoders_[0]
    assert (decoder.small_threshold, decoder.large_threshold) == (510, 550)
    assert model.checks[first["name"]].learnt_from == "marks"
