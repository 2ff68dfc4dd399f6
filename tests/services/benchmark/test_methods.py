import itertools
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wattsieve
from wattsieve.core.recording import Recording
from wattsieve.services.benchmark.methods import baselines, fhmm, hart
from wattsieve.services.benchmark.methods.networks import Seq2Point, UNet

SEEDS = st.integers(0, 10_000)


def clean_home(seed, rows=3000):
    """A lamp and a heater that never switch together, and nothing else."""
    random = np.random.default_rng(seed)
    lamp, heater = (np.repeat(random.random(rows // 20) < share, 20) for share in (0.4, 0.2))
    heater[-1:], lamp[:20] = False, False
    parts = {
        "lamp": 300 * lamp.astype(np.float32),
        "heater": 2000 * np.roll(heater & (np.arange(rows) < rows - 20), 10),
    }
    parts = {name: watts.astype(np.float32) for name, watts in parts.items()}
    return Recording(0, 60, {"mains": sum(parts.values()), **parts})


@pytest.mark.parametrize("method", [baselines.CombinatorialOptimisation(), fhmm.Fhmm(), hart.Hart()], ids=repr)
def test_a_classical_method_splits_a_clean_home_exactly_and_leaves_its_gaps(method):
    test = clean_home(1)
    test.mains[1503:1507] = np.nan
    watts = method.fit([clean_home(0)], ["lamp", "heater"], 0)(test.only(["mains"])).watts
    for name in ("lamp", "heater"):
        np.testing.assert_allclose(watts[name], test.labels(name), atol=0.01)


@pytest.mark.parametrize("method", [baselines.CombinatorialOptimisation(), fhmm.Fhmm(), hart.Hart()], ids=repr)
def test_a_home_in_which_nothing_happens(method):
    home = Recording(0, 60, {"mains": np.full(50, 80, np.float32), "lamp": np.zeros(50, np.float32)})
    assert not method.fit([home], ["lamp"], 0)(home.only(["mains"])).watts["lamp"].any()


@given(SEEDS)
def test_the_nearest_combination_is_the_nearest_of_all(seed):
    random = np.random.default_rng(seed)
    states = [np.append(0, random.uniform(10, 2000, random.integers(3))) for _ in range(4)]
    mains = random.uniform(0, 6000, 20).astype(np.float32)
    nearest = [min(itertools.product(*states), key=lambda watts: abs(sum(watts) - row)) for row in mains]
    np.testing.assert_allclose(baselines.nearest_combination(states, mains).T, nearest, rtol=1e-6)


@given(SEEDS)
def test_forward_backward_sums_over_every_path(seed):
    random = np.random.default_rng(seed)
    densities, moves = random.random((6, 2)), random.dirichlet([1, 1], 2)
    shares, counts, total = np.zeros((6, 2)), np.zeros((2, 2)), 0
    for path in itertools.product((0, 1), repeat=6):
        chance = 0.5 * densities[range(6), path].prod() * moves[path[:-1], path[1:]].prod()
        shares[range(6), path] += chance
        np.add.at(counts, (path[:-1], path[1:]), chance)
        total += chance
    for ours, plain in zip(
        fhmm.forward_backward(densities, moves), (shares / total, counts / total, np.log(total)), strict=True
    ):
        np.testing.assert_allclose(ours, plain)


@given(SEEDS)
def test_viterbi_finds_the_likeliest_of_every_path(seed):
    random = np.random.default_rng(seed)
    moves, mains = random.dirichlet([1, 1], (3, 2)), random.uniform(0, 20, 4).astype(np.float32)
    sums, joint = baselines.combination_sums(list(random.uniform(0, 8, (3, 2)))), np.kron(np.kron(*moves[:2]), moves[2])
    paths = np.array(list(itertools.product(range(8), repeat=4)))
    likelihoods = np.log(joint[paths[:, :-1], paths[:, 1:]]).sum(1) - ((mains - sums[paths]) ** 2).sum(1) / 10
    np.testing.assert_array_equal(fhmm.likeliest_path(mains, sums, np.log(moves), 5.0), paths[likelihoods.argmax()])


def test_an_edge_spans_a_slow_change_and_a_fall_pairs_with_the_latest_rise():
    rows, sizes = hart.edges(np.array([100, 110, 600, 1100, 1110, 1150, 1150, 100], np.float32))
    assert (rows.tolist(), sizes.tolist()) == ([2, 7], [1000, -1050])
    assert hart.paired_sizes(np.array([500, 560, 2000, -520, -1900, -500.0])) == [540, 500]


@pytest.mark.parametrize("method", [Seq2Point(epochs=2, window=31, batch=32), UNet(steps=120)], ids=repr)
def test_a_network_learns_a_clean_home(method):
    pytest.importorskip("torch")
    test = clean_home(1, rows=1240)
    test.mains[500:510] = np.nan
    watts = method.fit([clean_home(0)], ["heater"], 0)(test.only(["mains"])).watts["heater"]
    assert np.nanmean(np.abs(watts - test.labels("heater"))) < 0.25 * test.channels["heater"].mean()


def test_a_network_depends_on_its_seed_alone():
    pytest.importorskip("torch")
    home, method = clean_home(0, rows=200), Seq2Point(epochs=1, window=31)
    first, again, other = (method.fit([home], ["lamp"], seed)(home).watts["lamp"].tolist() for seed in (0, 0, 1))
    assert first == again != other


def test_an_engine_scores_and_is_judged_as_by_train_and_evaluate(spec, tables):
    rows = wattsieve.benchmark(spec | {"methods": {"quick": {"kind": "context", "effort": 0.02}}, "seeds": [3]}).scores
    model = wattsieve.train(tables["a"][:2880], seed=3, effort=0.02)
    expected, ours = wattsieve.evaluate(tables["a"][2880:], model)[:-1], rows[rows.method == "quick"]
    np.testing.assert_allclose(ours[["mae", "f1", "energy_error"]], expected[["mae", "f1", "energy_error"]], rtol=1e-6)
    assert ours.verdict.tolist() == expected.verdict.tolist()


def test_a_prior_that_learnt_from_the_home_is_marked_and_another_can_be_named(spec, tmp_path):
    shutil.copy(Path(__file__).parents[2] / "models/stored/format2-network-adapted.model", tmp_path / "not-redd1.model")
    quick = {"kind": "context", "effort": 0.02, "prior": True}
    methods = {"usual": quick, "left-out": quick | {"pretrained": tmp_path / "not-{known_as}.model"}}
    homes = {"a": spec["homes"]["a"] | {"known_as": "REDD 1", "appliances": ["kettle"]}}
    scores = wattsieve.benchmark(spec | {"methods": methods, "homes": homes, "seeds": 1}).scores.set_index("method")
    assert scores.pretrained_on[list(methods)].tolist() == ["yes", "unknown"]
    assert scores.mae[list(methods)].nunique() == 2


def test_a_saved_model_says_when_it_is_scored_on_its_training_days(home, model_path, tmp_path):
    home.rows(0, 2880).to_frame().to_parquet(tmp_path / "home.parquet")
    spec = {"methods": {"saved": {"model": model_path}}, "homes": {"one": {"path": tmp_path / "home.parquet"}}}
    result = wattsieve.benchmark(spec)
    assert result.tables["mae"].rows["one, 30 s"][1].mean < result.tables["mae"].rows["one, 30 s"][0].mean
    assert [note for note in result.notes if note.startswith("saved on one: ") and "train" in note]
