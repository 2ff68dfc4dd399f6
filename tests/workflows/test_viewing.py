from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import wattsieve
from wattsieve import InputError

STORED = Path(__file__).parents[1] / "models" / "stored"


@pytest.fixture(autouse=True)
def _drawn_and_closed():
    pyplot.switch_backend("agg")
    yield
    for number in pyplot.get_fignums():
        pyplot.figure(number).canvas.draw()
    pyplot.close("all")


@pytest.fixture(scope="module")
def truth(home):
    return wattsieve.read(home.rows(7 * 2880, 10 * 2880), zone="Europe/Paris")


@pytest.fixture(scope="module")
def split(truth, model):
    return model.disaggregate(truth)


def legend(axes):
    return [text.get_text() for text in axes.get_legend().get_texts()]


def areas(axes):
    """The area of each filled shape, in the y axis' unit × days."""

    def area(x, y):
        return abs((x - x[0]) @ np.roll(y, 1) - y @ np.roll(x - x[0], 1)) / 2

    return [sum(area(*path.vertices.T) for path in shape.get_paths()) for shape in axes.collections]


def test_a_summary_adds_up_to_the_mains_and_has_the_verdicts(split):
    assert type(split) is pd.DataFrame
    gapped = split.copy()
    gapped.iloc[:100, 1:] = np.nan
    summary = wattsieve.summarise(gapped)
    assert summary["kwh"].sum() == pytest.approx(split["mains"].sum() * 30 / 3.6e6, rel=1e-5)
    assert list(summary.index[-2:]) == ["other", "could not be split"]
    assert summary["verdict"].iloc[:-2].to_dict() == split.attrs["verdicts"]
    assert summary["kwh"].iloc[:-2].is_monotonic_decreasing


def test_each_part_is_drawn_with_its_energy_and_verdict(split):
    axes, summary = wattsieve.plot(split), wattsieve.summarise(split)
    assert legend(axes) == [
        *(f"{name.replace('_', ' ')} ({verdict})" for name, verdict in summary["verdict"].iloc[:-1].items()),
        "everything else",
    ]
    np.testing.assert_allclose(np.array(areas(axes)) * 24 / 1000, summary["kwh"], rtol=0.05)
    assert (axes.get_title("left"), axes.get_xlabel()) == ("Means over 15 minutes", "Time in Europe/Paris")


def test_a_short_span_is_drawn_row_by_row_on_the_given_axes(split):
    _, own = pyplot.subplots()
    axes = wattsieve.plot(split, ax=own, appliances="kettle", start="2024-03-12 06:00", end="2024-03-12 12:00")
    kettle = split.tz_convert("Europe/Paris").loc["2024-03-12 06:00":"2024-03-12 11:59", "kettle"]
    assert axes is own
    assert areas(axes) == pytest.approx([kettle.sum() * 30 / 86_400], rel=1e-4)
    assert kettle.sum() > 0


def test_truth_is_drawn_against_the_estimate_where_both_exist(truth, split):
    rows = split.iloc[1200:1800]
    panels = wattsieve.plot(rows, truth)
    assert len(panels) == 5
    assert legend(panels[0]) == ["measured", "estimated"]
    np.testing.assert_allclose(panels[0].lines[0].get_ydata()[::2], rows["fridge"])
    assert areas(panels[0]) == pytest.approx([truth["fridge"].iloc[1200:1800].sum() * 30 / 86_400], rel=1e-4)


@pytest.mark.parametrize(("period", "rows"), [("1h", 9000), ("1D", 3000), ("6s", 1)])
def test_years_across_clock_changes_and_a_single_row_can_be_drawn(period, rows):
    times = pd.date_range("2024-01-01", periods=rows, freq=period, tz="UTC").tz_convert("America/New_York")
    axes = wattsieve.plot(pd.DataFrame({"mains": 300.0, "$x^$": 100.0}, times))
    assert len(axes.lines[0].get_ydata()) <= 1600
    assert set(axes.lines[0].get_ydata()) == {300}


def test_a_model_shows_and_plots_its_errors(model):
    kettle = model.checks["kettle"]
    [row] = [line for line in repr(model).splitlines() if line.startswith("kettle")]
    assert row.split()[1:5] == ["submeters", kettle.verdict, f"{kettle.mae:.1f}", f"{kettle.mae_of_zero:.1f}"]
    assert [bar.get_width() for bar in model.plot().patches[:5]] == [one.mae for one in model.checks.values()]
    assert "&lt;b&gt;" in replace(model, notes=("<b>",))._repr_html_()


@pytest.mark.parametrize("path", sorted(STORED.glob("*.model")), ids=lambda path: path.stem)
def test_every_kind_of_model_shows_itself_briefly(path):
    model = wattsieve.load(path)
    assert len(repr(model)) < 2000
    for name in set(model.appliances) - set(model.engine.absent):
        assert name in repr(model)
        assert name in model._repr_html_()


def test_the_shipped_model_has_nothing_to_plot_until_it_adapts():
    assert "adapts to each home" in repr(wattsieve.load())
    with pytest.raises(InputError, match=r"wattsieve\.plot"):
        wattsieve.load().plot()
    assert wattsieve.load(STORED / "format2-network-adapted.model").plot().patches


def test_a_report_shows_its_bill_and_plots_its_energy(truth, tmp_path):
    (tmp_path / "flat.toml").write_text('price = 0.25\ncurrency = "$"')
    report = wattsieve.make_report(truth, tariff=tmp_path / "flat.toml")
    for shown in (repr(report), report._repr_html_()):
        assert f"${report.figures['cost']:.2f}" in shown
        assert "11 Mar 2024 to 14 Mar 2024" in shown
    assert sum(areas(report.plot())) == pytest.approx(report.figures["total_kwh"], abs=0.02)


def test_shares_are_of_the_homes_use_whichever_columns_are_given(truth, split):
    whole = wattsieve.summarise(split)["share"]
    assert whole.sum() == pytest.approx(1)
    assert wattsieve.summarise(split[["mains", "kettle"]])["share"].tolist() == pytest.approx([whole["kettle"]])
    assert wattsieve.summarise(split[["kettle"]])["share"].isna().all()
    behind_solar = truth.assign(mains=truth["mains"] - 500, solar=500)
    for measured in (truth, behind_solar):
        share = wattsieve.summarise(measured).loc["kettle", "share"]
        assert share == pytest.approx(truth["kettle"].sum() / truth["mains"].sum(), rel=1e-4)


def test_rows_that_may_be_means_sums_or_samples_get_no_energy(split):
    for rows in (split.resample("h").sum(), split.at_time("12:00")):
        with pytest.raises(InputError, match="made with rows 30 s apart"):
            wattsieve.summarise(rows)


def test_a_span_keeps_solar_and_the_name_of_a_series(split):
    sunny = split.assign(solar=100.0)
    sunny.attrs["solar"] = {"verdict": "rough"}
    axes = wattsieve.plot(sunny, zone="Asia/Tokyo", start="2024-03-12", end="2024-03-12 06:00")
    assert (legend(axes)[-1], axes.get_xlabel()) == ("solar (rough)", "Time in Asia/Tokyo")
    assert (
        axes.lines[0].get_xdata()[[0, -1]].tolist() == np.array(["2024-03-11T15", "2024-03-11T21"], "M8[ns]").tolist()
    )
    for options in ({"start": "2024-03-12"}, {"period": "1h"}):
        assert legend(wattsieve.plot(split["fridge"], **options))[0].startswith("fridge")
    with pytest.raises(InputError, match="no watts"):
        wattsieve.plot(split, start="2030")


def test_a_temperature_is_not_drawn_and_a_heat_pump_has_the_verdict_of_heating():
    times = pd.date_range("2024-01-01", periods=9, freq="h", tz="UTC")
    measured = pd.DataFrame({"mains": 900.0, "heat_pump": 500.0, "temperature": 4.0}, times)
    assert legend(wattsieve.plot(measured)) == ["heat pump", "mains"]
    estimate = pd.DataFrame({"heating": 400.0, "cooling": 0.0}, times)
    estimate.attrs["verdicts"] = {"heating": "rough", "cooling": "unreliable"}
    assert wattsieve.plot(estimate, measured)[0].get_title("left") == "heat pump (rough)"


@pytest.mark.parametrize(("period_s", "rule"), [(60, "1h"), (1800, "1D")])
def test_a_plot_draws_the_means_that_pandas_gives_through_gaps_and_clock_changes(period_s, rule):
    times = pd.date_range("2024-03-20 05:00", periods=30_000, freq=f"{period_s}s", tz="Europe/Paris")
    mains = pd.Series(np.random.default_rng(0).uniform(0, 3000, len(times)), times, np.float32, "mains")
    mains.iloc[1000:1300] = mains.iloc[::7] = np.nan
    mains = mains.drop(times[5000:5400])
    (line,) = wattsieve.plot(mains.to_frame()).lines
    np.testing.assert_allclose(line.get_ydata()[::2], mains.astype(float).resample(rule).mean(), rtol=1e-12)


@pytest.mark.parametrize(("zone", "day"), [("America/Santiago", "2023-09-03"), ("America/Havana", "2023-11-05")])
@pytest.mark.parametrize(("days_before", "rows"), [(30, 9000), (0, 9000), (0, 900)])
def test_a_plot_covers_its_rows_where_clocks_change_at_midnight(zone, day, days_before, rows):
    times = pd.date_range(f"{day} 12:00", periods=rows, freq="10min", tz="UTC") - pd.Timedelta(days=days_before)
    table = pd.DataFrame({"mains": 500.0, "fridge": 100.0}, times.tz_convert(zone))
    (line,) = wattsieve.plot(table).lines
    edges = pd.DatetimeIndex(line.get_xdata(), tz="UTC")
    assert edges[0] <= times[0] < edges[1]
    assert edges[-2] <= times[-1] < edges[-1]
    assert set(line.get_ydata()) == {500}


@pytest.mark.parametrize("view", [wattsieve.plot, wattsieve.summarise])
def test_a_repeated_column_is_named(split, view):
    with pytest.raises(InputError, match="several columns stand for fridge"):
        view(split[[*split, "fridge"]])


def test_a_column_named_everything_else_is_drawn_once():
    times = pd.date_range("2024-01-01", periods=24, freq="h", tz="UTC")
    axes = wattsieve.plot(pd.DataFrame({"mains": 900, "fridge": 100, "everything else": 500, "other": 300}, times))
    assert legend(axes) == ["fridge", "everything else"]
    assert areas(axes) == pytest.approx([100, 800])
