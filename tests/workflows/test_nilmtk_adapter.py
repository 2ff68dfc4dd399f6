import numpy as np
import pandas as pd
import pytest

from wattsieve import InputError, NilmtkDisaggregator, load
from wattsieve.workflows import training


def meter(home, name):
    """As NILMTK's API gives it: local time, two levels of column names, and the gaps dropped."""
    columns = pd.MultiIndex.from_tuples([("power", "active")], names=["physical_quantity", "type"])
    return pd.DataFrame(home.channels[name], home.index.tz_convert("Europe/London"), columns).dropna()


def test_it_takes_and_gives_nilmtks_shapes(home, tmp_path):
    seen, unseen = home.rows(0, 6 * 2880), home.rows(6 * 2880, len(home))
    adapter = NilmtkDisaggregator({"effort": 0.05, "save-model-path": tmp_path / "m"})
    labels = [("dish washer", [meter(seen, "dishwasher")]), ("kettle", [meter(seen, "kettle")])]
    adapter.partial_fit([meter(seen, "mains")], [*labels, ("sauna", [0 * meter(seen, "kettle")])])
    [split] = adapter.disaggregate_chunk([meter(unseen, "mains")])
    assert list(split) == ["dish washer", "kettle", "sauna"]
    assert not split.sauna.any()
    assert split.index.equals(meter(unseen, "mains").index)
    kettle = meter(unseen, "kettle").iloc[:, 0]
    assert np.abs(split.kettle - kettle).mean() < 0.2 * kettle.mean()
    [again] = NilmtkDisaggregator({"pretrained-model-path": tmp_path / "m"}).disaggregate_chunk(
        [meter(unseen, "mains")]
    )
    pd.testing.assert_frame_equal(again, split.drop(columns="sauna"))
    pretrained = NilmtkDisaggregator({"pretrained-model-path": tmp_path / "m"})
    pretrained.partial_fit([], [(name, []) for name in split])
    pd.testing.assert_frame_equal(pretrained.disaggregate_chunk([meter(unseen, "mains")])[0], split)


@pytest.mark.parametrize(("key", "is_read"), [("seed", False), ("prior", True), ("pretrained", True)])
def test_an_experiment_reads_no_network_that_saw_its_homes_unless_it_asks(home, monkeypatch, key, is_read):
    monkeypatch.setattr(training, "fit_switches_and_submeters", lambda homes, recipe: recipe)
    adapter = NilmtkDisaggregator({key: {"seed": 1, "prior": True, "pretrained": load()}[key]})
    adapter.partial_fit([meter(home, "mains")], [("kettle", [meter(home, "kettle")])])
    assert (adapter.model.prior is not None) == is_read


def test_splitting_before_training_says_what_to_do(home):
    with pytest.raises(InputError, match="partial_fit"):
        NilmtkDisaggregator().disaggregate_chunk([meter(home, "mains")])


def test_a_pretrained_model_answers_under_the_experiments_own_names(home, model_path):
    adapter, day = NilmtkDisaggregator({"pretrained-model-path": model_path}), home.rows(0, 2880)
    # NILMTK's API skips `partial_fit` for a method that has this attribute, and looks up every column that it gets.
    assert not hasattr(adapter, "load_model_path")
    adapter.partial_fit([], [("fridge freezer", []), ("kettle", [])])
    [split] = adapter.disaggregate_chunk([meter(day, "mains")])
    assert list(split) == ["fridge freezer", "kettle"]
    assert split["fridge freezer"].mean() == pytest.approx(np.nanmean(day.channels["fridge"]), rel=0.1)
    with pytest.raises(InputError, match="and not sauna"):
        adapter.partial_fit([], [("sauna", [])])
