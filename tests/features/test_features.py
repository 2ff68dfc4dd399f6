import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wattsieve import InputError, load, train
from wattsieve.features.context import CONTEXT, REACH_S, context_table
from wattsieve.features.mains import Mains
from wattsieve.features.matrix import FeatureIds
from wattsieve.features.packing import pack, unpacked

INPUTS = ("mains", "mains_reactive")


def table(recording, first, end):
    block = recording.rows(first, end)
    block = block.with_channels({"mains": block.mains, "mains_reactive": block.mains / 3})
    return context_table(Mains(block, INPUTS), list(CONTEXT.features(INPUTS)))


def test_no_feature_looks_past_the_stated_reach(home):
    reach = REACH_S // home.period_s
    whole = table(home, 0, len(home))
    for first in range(reach, len(home) - 2 * reach, 2500):
        near = table(home, first - reach, first + 300 + reach)
        np.testing.assert_array_equal(near[:, reach:-reach], whole[:, first : first + 300])


def test_ids_are_distinct_and_a_table_follows_their_order(home):
    mains = Mains(home.rows(0, 500))
    yielded = [feature.id for feature, _ in CONTEXT._columns(mains)]
    assert len(set(yielded)) == len(yielded)
    np.testing.assert_array_equal(context_table(mains, ["excess", "watts"]), [mains.excess, mains.watts])
    with pytest.raises(ValueError, match="does not have"):
        FeatureIds.from_state({"context": ["watts", "moon_phase"], "shared": [], "own": []}, ["mains"])


@given(st.lists(st.integers(-160_000, 160_000), min_size=1))
def test_packing_keeps_order_and_nearly_the_value(values):
    values, packed = np.sort(np.array(values, np.int32)), np.empty(len(values), np.int16)
    pack(values, packed)
    assert (np.diff(packed.astype(int)) >= 0).all()
    for one, value in zip(packed, values, strict=True):
        assert abs(unpacked(float(one)) - value) <= 15 * (abs(value) > 24_000)


def test_the_guides_feature_joins_new_models_and_changes_no_saved_one(model_path, home, monkeypatch, tmp_path):
    days, guide = home.rows(0, 3 * 2880), (Path(__file__).parents[2] / "docs/extending.md").read_text()
    before = load(model_path).disaggregate(days)
    with monkeypatch.context() as patch:
        patch.setattr(CONTEXT, "_functions", list(CONTEXT._functions))
        exec(re.search(r"## A feature\n.*?```py\w*\n(.*?)```", guide, re.DOTALL)[1], {})
        # First in the registry, so that every other feature moves.
        CONTEXT._functions.insert(0, CONTEXT._functions.pop())
        assert load(model_path).disaggregate(days).equals(before)
        new = train(days.with_channels({name: days.channels[name] for name in ("mains", "kettle")}), effort=0.05)
        assert new.engine.features_.context[0] == "peak_around_1800s"
        assert new.disaggregate(days).kettle.mean() == pytest.approx(np.nanmean(days.channels["kettle"]), rel=0.2)
        new.save(tmp_path / "new.model")
    with pytest.raises(InputError, match="features that this wattsieve does not have"):
        load(tmp_path / "new.model")
