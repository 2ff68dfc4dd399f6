"""Measure the report: its sums and savings against submeters, its health alerts, and its speed.

    WATTSIEVE_DATA=FOLDER python benchmarks/report.py saving
    WATTSIEVE_DATA=FOLDER python benchmarks/report.py advice
    WATTSIEVE_DATA=FOLDER python benchmarks/report.py health
    python benchmarks/report.py speed

`--models FOLDER` keeps the trained models there, and uses them again. `advice` needs the left-out models that
scripts/build_shipped_model.py leaves in build/shipped.
"""

import argparse
import os
import shutil
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from timing import time_wattsieve

import wattsieve
from wattsieve.appliances.simulator import simulate_home
from wattsieve.core.clock import YEAR_DAYS
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.insights.advice.shifting import advise
from wattsieve.insights.changes.summary import find_changes
from wattsieve.insights.health.alerts import check_health
from wattsieve.insights.health.compressors import compressor_runs
from wattsieve.insights.tariffs.example_tariffs import example_tariff
from wattsieve.insights.tariffs.tariff import read_tariff
from wattsieve.insights.usage.ledger import make_ledger
from wattsieve.insights.usage.parts import Parts, find_parts
from wattsieve.insights.usage.runs import find_activations
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.sources import read_recording
from wattsieve.readings.writing import write_blocks
from wattsieve.report.build import make_report
from wattsieve.report.formatting import alert_words

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "scripts"))
from interval.checking import cases
from interval.recorded import meter_homes, zone_of
from public_homes import SCORED_HOMES, left_out_path, read_home

ZONE = "Europe/London"
LONGER = 0.3
# Each long recording lacks a fridge submeter, so its model learns from the same home's short recording.
FRIDGE_LABELS = {"ukdale2_30s": "ukdale2_6s", "refit2_30s": "refit2_8s"}

# With the scored homes, every recording of days or more that meters an appliance that can wait.
OTHER_FLEXIBLE_HOMES = ("ukdale2_30s", "redd2_3s", "redd5_3s", "uci1_60s")
CLOSE = 0.25


def data() -> Path:
    """The folder of recordings."""
    return Path(os.environ["WATTSIEVE_DATA"])


def home(name: str, period: str) -> pd.DataFrame:
    """A real home's watts, averaged to `period`."""
    return pd.read_parquet(data() / "homes" / f"{name}.parquet").resample(period).mean()


def trained(path: Path, source: pd.DataFrame | Recording, **options) -> Path:
    """`path`, after training a model there from `source` if it holds none."""
    if not path.exists():
        wattsieve.train(source, **options).save(path)
    return path


def tariff_file(scratch: Path, name: str = "night") -> Path:
    """Write an example tariff in `scratch`, and return its path."""
    path = scratch / f"{name}.toml"
    path.write_text(example_tariff(name), encoding="utf-8")
    return path


def sum_error(figures: dict, watts: pd.DataFrame) -> float:
    """The largest relative difference from plain pandas sums on the example night tariff."""
    local = watts.index.tz_convert(ZONE)
    minutes = local.hour * 60 + local.minute
    kwh = watts * (watts.index[1] - watts.index[0]).total_seconds() / 3.6e6
    cost = kwh.mul(np.where((minutes >= 30) & (minutes < 450), 0.12, 0.28), axis=0).sum()
    standing = 0.55 * round((watts.index[-1] - watts.index[0]) / pd.Timedelta("1D"))
    pairs = [(figures["total_kwh"], kwh["mains"].sum()), (figures["cost"], cost["mains"] + standing)]
    for name, part in figures["appliances"].items():
        pairs += [(part["kwh"], kwh[name].sum()), (part["cost"], cost[name])]
    return max(abs(ours / plain - 1) for ours, plain in pairs)


def saving(scratch: Path, models: Path) -> None:
    """Print the saving that the report estimates, beside the one from submeters."""
    # Imported here, since `speed` needs no recordings.
    from harness import left_out, task_table

    tariff = tariff_file(scratch)
    for name in ("ukdale2", "refit2"):
        model = wattsieve.load(trained(models / f"{name}.model", task_table(name, "train"), pretrained=left_out(name)))
        truth = task_table(name, "test")
        ours = make_report(truth[["mains"]], model, tariff, zone=ZONE).figures
        measured = make_report(truth, None, tariff, zone=ZONE).figures["shifting"]
        estimated = ours["shifting"]
        print(
            f"{name}: saving {estimated['saving']:.2f}, from submeters {measured['saving']:.2f} "
            f"({estimated['saving'] / measured['saving'] - 1:+.1%}); "
            f"sums differ from pandas' by {sum_error(ours, model.disaggregate(truth[['mains']])):.5%} at most"
        )
        for appliance, true in measured["appliances"].items():
            own = estimated["appliances"].get(appliance, {"saving": 0, "advice": None})
            verdict = ours["appliances"][appliance]["verdict"]
            print(f"  {appliance} ({verdict}): {own['saving']:.2f} against {true['saving']:.2f}. {own['advice']}")


def advice_cases() -> Iterator[tuple[str, str, Parts, Parts]]:
    """Each case's group and name, and its parts from the mains alone and from its submeters."""
    for file in (*SCORED_HOMES.values(), *OTHER_FLEXIBLE_HOMES):
        name = file.split("_")[0]
        metered = read_home(file, zone="America/New_York" if name == "emporia1" else zone_of(name))
        estimated = find_parts(metered.only(["mains"]), wattsieve.load(left_out_path(name)))
        yield "a minute or faster", file, estimated, find_parts(metered)
    for case, metered in cases(meter_homes()):
        if case.endswith("with a car"):
            metered = replace(metered, zone=zone_of(case.split()[0]), weather=None)
            yield "cars on smart meters", case.split()[0], find_parts(metered.only(["mains"])), find_parts(metered)


def advised_savings(parts: Parts, tariff_path: Path) -> dict[str, float]:
    """What the advice on each appliance would have saved in a year, or 0 for one that can wait but gets none."""
    tariff = read_tariff(tariff_path, parts.recording.zone)
    shifts = advise(parts, make_ledger(parts, tariff), find_activations(parts), tariff).figures["appliances"]
    return {name: (s["advice_saving"] or 0) * YEAR_DAYS / s["days"] for name, s in shifts.items() if s["days"]}


def advice(scratch: Path, models: Path) -> None:
    """Print the yearly saving advised from the mains alone, beside the one from each submeter."""
    tariffs, rows = {name: tariff_file(scratch, name) for name in ("night", "seasonal")}, []
    for group, case, estimated, metered in advice_cases():
        for name, path in tariffs.items():
            ours, true = advised_savings(estimated, path), advised_savings(metered, path)
            rows += [(group, case, name, part, ours.get(part, 0), true[part]) for part in true]
            # Where no submeter can check it, the home may still own the appliance.
            rows += [(group, case, name, part, ours[part], np.nan) for part in ours if ours[part] and part not in true]
    table = pd.DataFrame(rows, columns=["group", "case", "tariff", "appliance", "from_mains", "from_submeter"])
    table["error"] = (table["from_mains"] / table["from_submeter"] - 1).where(table["from_mains"] > 0)
    print(table.drop(columns="group").round(2).to_string(index=False, na_rep=""))
    for group, own in table.groupby("group"):
        errors, is_given = own["error"].dropna(), own["from_mains"] > 0
        print(
            f"{group}: advice in {len(errors)} of the {(own['from_submeter'] > 0).sum()} cases that submeters advise, "
            f"with {own['from_submeter'][is_given].sum() / own['from_submeter'].sum():.0%} of their savings. "
            f"{(errors.abs() <= CLOSE).sum()} are within {CLOSE:.0%}, {(errors > CLOSE).sum()} too high and "
            f"{(errors < -CLOSE).sum()} too low. The median is {errors.abs().median():.0%} out. "
            f"{own['from_submeter'].isna().sum()} more have no submeter."
        )


def with_longer_cycles(parts: Parts) -> Recording:
    """The mains, with each run of the home's own fridge made longer by the watts at which its runs end."""
    mains = parts.used
    runs = compressor_runs(parts.watts["fridge"], parts.recording.period_s)[1:-1]
    step = np.nanmedian(mains[runs[:, 1] - 3] - mains[runs[:, 1] + 2])
    longer = mains.copy()
    for first, end in runs:
        longer[end + 1 : end + round(LONGER * (end - first))] += step
        # The real switch falls somewhere in these rows, so they are topped up to the running level.
        switch = mains[end - 2 : end + 1]
        longer[end - 2 : end + 1] = np.maximum(switch, np.minimum(mains[end - 3], switch + step))
    return parts.recording.with_channels({"mains": longer})


def alerts_of(parts: Parts) -> list[dict]:
    """The health alerts that a report on `parts` would give."""
    ledger = make_ledger(parts)
    return check_health(parts, ledger, find_changes(parts, ledger, None, []))["alerts"]


def spliced(healthy: Parts, faulty: Parts, onset: int, end: int) -> Parts:
    """The `healthy` home up to row `onset`, then the `faulty` one up to row `end`."""
    used = np.r_[healthy.used[:onset], faulty.used[onset:end]]
    fridge = np.r_[healthy.watts["fridge"][:onset], faulty.watts["fridge"][onset:end]]
    rest, recording = np.r_[healthy.rest[:onset], faulty.rest[onset:end]], healthy.recording
    return replace(
        healthy, recording=recording.with_channels({"mains": used}), used=used, watts={"fridge": fridge}, rest=rest
    )


def caught_faults(healthy: Parts, faulty: Parts) -> str:
    """How often a fault that begins in each week in turn is flagged by a report two weeks later."""
    grid, day = healthy.recording, DAY_S // healthy.recording.period_s
    is_known, caught = ~np.isnan(healthy.used), {}
    for onset in range(-grid.start_s % DAY_S // grid.period_s + 28 * day, len(grid) - 14 * day, 7 * day):
        if min(is_known[onset - 28 * day : onset].mean(), is_known[onset : onset + 14 * day].mean()) >= 0.8:
            began = str(pd.Timestamp(int(grid.time_of(onset)), unit="s").date())
            alerts = alerts_of(spliced(healthy, faulty, onset, onset + 14 * day - day // 24))
            caught[began] = any(alert["kind"] == "runs_longer" and alert["flagged"] >= began for alert in alerts)
    missed = [date for date, is_caught in caught.items() if not is_caught]
    return f"{sum(caught.values())} of {len(caught)} faults flagged within two weeks; missed {missed}"


def health(scratch: Path, models: Path) -> None:
    """Print the alerts on two unchanged real homes, and how many simulated faults are caught."""
    second_fridge = home("ukdale1_6s", "30s")["fridge"].fillna(0).to_numpy(np.float32)
    for name, labels in FRIDGE_LABELS.items():
        own = wattsieve.load(trained(models / f"{labels}.model", home(labels, "30s")[["mains", "fridge"]], prior=False))
        metered = read_recording(home(name, "30s"), ReadOptions(zone=ZONE))
        longer = with_longer_cycles(find_parts(metered.with_channels({"mains": metered.mains}), own)).mains
        for beside, added in (("untouched", 0), ("with a second fridge", np.resize(second_fridge, len(metered)))):
            grids = [metered.with_channels({"mains": mains + added}) for mains in (metered.mains, longer)]
            submetered = find_parts(metered.with_channels({**metered.channels, **grids[0].channels}))
            for source, model in (("submeters", None), ("own model", own), ("shipped model", wattsieve.load())):
                healthy = find_parts(grids[0], model) if model else submetered
                alerts = alerts_of(healthy)
                print(f"{name}, {beside}, {source} (fridge: {healthy.verdicts.get('fridge')}): {len(alerts)} alerts")
                for alert in alerts:
                    print("  " + ". ".join(alert_words(alert)))
                if source == "own model":
                    print("  " + caught_faults(healthy, find_parts(grids[1], model)))


def time_page(page: Path) -> None:
    """Print how long Chromium takes to draw the page and to zoom."""
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "scripts"))
    from browsers import Browser

    browser = Browser("chromium", page.parent)
    with browser.driver:
        browser.open(page)
        browser.wait(lambda: browser.all("body[data-ready]"))
        print(f"  Chromium has drawn every chart after {browser.value('performance.now()') / 1000:.1f} s")
        press = """new Promise(done => {
            const began = performance.now();
            document.querySelector(`[data-width="${arguments[0]}"]`).click();
            requestAnimationFrame(() => setTimeout(() => done(performance.now() - began)));
        })"""
        print(f"  Slowest of 8 zooms: {max(browser.value(press, w) for w in (604800, 86400, 10800, 0) * 2):.0f} ms")


def speed(scratch: Path, models: Path) -> None:
    """Time `report` against `disaggregate` on a simulated year."""
    model = trained(models / "simulated.model", simulate_home(7, 6, seed=1))
    year = simulate_home(365, 6, seed=2)
    year = year.with_channels({"mains": year.channels["mains"]})
    write_blocks([year], scratch / "year.parquet")
    write_blocks([year.rows(0, 30_000)], scratch / "days.parquet")
    page, common = scratch / "report.html", ("--model", model, "--zone", ZONE)
    options = (*common, "--tariff", tariff_file(scratch), "-o", page)
    # Compiles the kernels, if they are not cached yet.
    time_wattsieve("report", scratch / "days.parquet", *options)
    splitting = time_wattsieve("disaggregate", scratch / "year.parquet", *common, "-o", scratch / "split.parquet")
    reporting = time_wattsieve("report", scratch / "year.parquet", *options)
    print("A simulated year at 6 s")
    for kind, field in (("Clock", "seconds"), ("CPU", "cpu_seconds")):
        split_s, report_s = getattr(splitting, field), getattr(reporting, field)
        print(f"  {kind}: disaggregate {split_s:.1f} s, report {report_s:.1f} s ({report_s / split_s:.2f}×)")
    print(f"  The page is {page.stat().st_size / 1e6:.1f} MB")
    if shutil.which("chromedriver"):
        time_page(page)


def main() -> None:
    """Run the part named on the command line."""
    parts = {part.__name__: part for part in (saving, advice, health, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--models", type=Path)
    arguments = parser.parse_args()
    if arguments.part != "speed" and not os.environ.get("WATTSIEVE_DATA"):
        parser.error("set WATTSIEVE_DATA to the folder of recordings")
    with TemporaryDirectory() as scratch:
        parts[arguments.part](Path(scratch), arguments.models or Path(scratch))


if __name__ == "__main__":
    main()
