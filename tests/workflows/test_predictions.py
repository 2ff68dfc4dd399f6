import gzip
import runpy

import numpy as np
import pandas as pd
import pytest

import wattsieve
from wattsieve import InputError, score

TIMES = pd.date_range("2024-06-01 23:58", periods=5, freq="min", tz="UTC", name="time")
TRUTH = pd.DataFrame({"mains": 900.0, "fridge": [0, 100, 100, np.nan, 0]}, TIMES)
GUESS = pd.DataFrame({"fridge": [60, 100, np.nan, 500, 0]}, TIMES)


def test_scores_match_a_sum_by_hand():
    table = score(TRUTH, GUESS)
    assert list(table.index) == ["fridge", "mean"]
    assert table.loc["fridge", ["mae", "mae_of_zero", "f1", "energy_error"]].tolist() == [40, 50, 0.5, 0.8]
    assert table.attrs["notes"] == ["25.0% of the true rows have no prediction, and count as 0 W."]
    assert score(TRUTH, GUESS, on_watts={"Fridge": 70}).loc["fridge", "f1"] == pytest.approx(2 / 3)
    assert score(TRUTH, GUESS, on_watts=70).loc["fridge", "f1"] == pytest.approx(2 / 3)


def test_only_appliances_count_in_the_mean():
    table = score(TRUTH.assign(Aggregate=900, temperature=12, voltage=230, price=0.3, notes="text", solar=5), GUESS)
    pd.testing.assert_frame_equal(table, score(TRUTH, GUESS))
    raw = {"Unix": TIMES.as_unit("s").astype(int), "Aggregate": 900}
    for guess in (GUESS, GUESS.assign(**raw)):
        pd.testing.assert_frame_equal(score(TRUTH.assign(**raw), guess), table)
    assert score(TRUTH["fridge"].rename("power"), GUESS["fridge"]).loc["power", "mae"] == 40


def test_solar_is_scored_when_asked_for():
    truth, guess = TRUTH.assign(solar=100.0), GUESS.assign(solar=70.0)
    assert score(truth, guess, appliances="solar")["mae"].to_dict() == {"solar": 30, "mean": 30}
    assert score(truth["solar"], guess["solar"]).loc["solar", "mae"] == 30
    assert list(score(truth, guess, appliances=["fridge", "solar"]).index) == ["fridge", "solar", "mean"]
    with pytest.raises(InputError, match="no solar here"):
        score(TRUTH, guess, appliances="solar")


def test_a_longer_truth_counts_only_once_the_predictions_are_put_on_its_rows():
    with pytest.raises(InputError, match="50% of the true rows lie outside"):
        score(TRUTH, GUESS[:2])
    assert score(TRUTH, GUESS[:2].reindex(TRUTH.index)).loc["fridge", "mae"] == 40
    assert score(TRUTH, GUESS[:2], end=TIMES[2]).loc["fridge", "mae"] == 30


@pytest.mark.parametrize(
    "written",
    [
        lambda guess: guess.iloc[::-1],
        lambda guess: guess.dropna(),
        lambda guess: guess.tz_convert("Asia/Tokyo"),
        lambda guess: guess.tz_convert(None),
        lambda guess: guess.set_axis(TIMES.as_unit("s")),
        lambda guess: guess.reset_index(),
        lambda guess: guess.astype("Int64"),
        lambda guess: guess["fridge"],
        lambda guess: guess.rename(columns={"fridge": "Refrigerator"}).assign(remark="text"),
    ],
)
def test_predictions_score_alike_however_they_are_held(written, tmp_path):
    given = written(GUESS)
    pd.DataFrame(given).to_csv(tmp_path / "guess.csv", index="time" not in pd.DataFrame(given))
    (tmp_path / "guess.csv.gz").write_bytes(gzip.compress((tmp_path / "guess.csv").read_bytes()))
    pd.DataFrame(given).to_parquet(tmp_path / "guess.parquet")
    for predicted in (given, tmp_path / "guess.csv", tmp_path / "guess.csv.gz", str(tmp_path / "guess.parquet")):
        pd.testing.assert_frame_equal(score(TRUTH, predicted), score(TRUTH, GUESS))


def test_two_series_need_no_names_and_local_times_are_in_the_truths_zone():
    assert score(TRUTH["fridge"], GUESS["fridge"].rename(None)).loc["fridge", "mae"] == 40
    local = GUESS.tz_convert("Europe/Paris").tz_localize(None)
    assert score(TRUTH.tz_convert("Europe/Paris"), local).loc["fridge", "mae"] == 40


def test_utc_times_with_no_offset_are_not_taken_for_local_ones():
    truth = pd.DataFrame({"fridge": 100.0}, pd.date_range("2024-06-01", periods=2880, freq="min", tz="Europe/London"))
    assert score(truth, truth.tz_localize(None)).loc["fridge", "mae"] == 0
    with pytest.raises(InputError, match="may be in UTC"):
        score(truth, truth.tz_convert(None))


def test_an_appliance_with_no_prediction_scores_as_zero_and_two_columns_stand_for_a_heat_pump():
    table = score(TRUTH.assign(kettle=10.0, heat_pump=700.0), GUESS.assign(heating=400, cooling=300))
    assert table["mae"].tolist() == pytest.approx([40, 10, 0, 50 / 3])
    assert table.attrs["notes"][0].fields == {"names": "kettle"}


@pytest.mark.parametrize(
    ("predicted", "code"),
    [
        (GUESS.resample("2min").mean(), "periods_differ"),
        (GUESS.resample("30s").ffill(), "periods_differ"),
        (GUESS.shift(freq="10s"), "no_time_in_common"),
        (GUESS.rename(columns={"fridge": "x"}), "no_appliance_in_common"),
        (pd.concat({"power": GUESS}, axis=1), "no_appliance_in_common"),
        (GUESS.assign(refrigerator=1), "watts_names_repeat"),
        (pd.concat([GUESS, GUESS]), "watts_times_repeat"),
        (GUESS > 0, "watts_not_numbers"),
        (GUESS.assign(fridge=np.inf), "watts_not_numbers"),
        (GUESS.reset_index(drop=True), "watts_need_times"),
        (GUESS.to_numpy(), "watts_need_times"),
        (GUESS.iloc[:0], "watts_need_times"),
        ("missing.csv", "unreadable_file"),
    ],
)
def test_what_would_score_wrongly_is_refused(predicted, code):
    with pytest.raises(InputError) as refused:
        score(TRUTH, predicted)
    assert refused.value.message.code == code


def test_a_split_scores_as_in_evaluate_and_is_no_truth(home, model, tmp_path):
    truth = home.rows(7 * 2880, 9 * 2880).to_frame()
    truth.to_parquet(tmp_path / "truth.parquet")
    split, expected = model.disaggregate(truth), wattsieve.evaluate(truth, model).iloc[:, :-2]
    for given in (truth, tmp_path / "truth.parquet"):
        pd.testing.assert_frame_equal(score(given, split), expected, check_like=True, rtol=1e-5)
    assert list(score(truth, split, appliances=["kettle"]).index) == ["kettle", "mean"]
    with pytest.raises(InputError, match="The truth is a split"):
        score(split, truth)


def test_a_real_home_agrees_with_the_independent_scorer(data):
    tasks = runpy.run_path(str(data.parent / "tasks.py"))
    truth = tasks["load"]("ukdale2", "test", data).iloc[:30_000]
    # Each name that it has a threshold for, on a submeter that passes through every level.
    truth = truth.assign(**{name: truth["mains"] - 200 for name in tasks["ON_WATTS"] if name not in truth}).clip(0)
    predicted = (truth.shift(3) * 0.8).rename(columns={"heat_pump": "heating", "air_conditioner": "cooling"})
    predicted = predicted.drop(columns="kettle").iloc[500:]
    theirs = tasks["score"](truth, predicted)
    np.testing.assert_allclose(score(truth, predicted).loc[theirs.index, theirs.columns], theirs, rtol=1e-6)
