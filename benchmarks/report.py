"""Measure the report: its sums and savings against submeters, its health alerts, and its speed.

    WATTSIEVE_DATA=FOLDER python benchmarks/report.py saving
    WATTSIEVE_DATA=FOLDER python benchmarks/report.py health
    python benchmarks/report.py speed

`--models FOLDER` keeps the trained models there, and uses them again.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
import tomllib
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import wattsieve
from wattsieve.appliances.activations import find_runs
from wattsieve.appliances.simulator import simulate_home
from wattsieve.insights.example_tariffs import example_tariff
from wattsieve.insights.health import check_health, compressor_runs
from wattsieve.insights.ledger import make_ledger
from wattsieve.insights.parts import Parts, find_parts
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.recording import DAY_S, Recording
from wattsieve.readings.sources import read_recording
from wattsieve.readings.writing import write_blocks
from wattsieve.report.build import make_report

ZONE = "Europe/London"
LONGER = 0.3
# Each long recording lacks a fridge submeter, so its model learns from the same home's short recording.
FRIDGE_LABELS = {"ukdale2_30s": "ukdale2_6s", "refit2_30s": "refit2_8s"}


def data() -> Path:
    return Path(os.environ["WATTSIEVE_DATA"])


def home(name: str, period: str) -> pd.DataFrame:
    return pd.read_parquet(data() / "homes" / f"{name}.parquet").resample(period).mean()


def trained(path: Path, source: pd.DataFrame | Recording) -> Path:
    if not path.exists():
        wattsieve.train(source).save(path)
    return path


def night_tariff(scratch: Path) -> Path:
    path = scratch / "night.toml"
    path.write_text(example_tariff("night"), encoding="utf-8")
    return path


def task_span(task: dict, part: str) -> pd.DataFrame:
    name, first, end = task[part]
    frame = home(name, task["period"])
    return frame[(frame.index >= first) & (frame.index < end)]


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
    tasks, tariff = tomllib.loads((data() / "tasks.toml").read_text()), night_tariff(scratch)
    for name in ("ukdale2", "refit2"):
        model = wattsieve.load(trained(models / f"{name}.model", task_span(tasks[name], "train")))
        truth = task_span(tasks[name], "test")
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
    return check_health(parts, make_ledger(parts))["alerts"]


def spliced(healthy: Parts, faulty: Parts, onset: int, end: int) -> Parts:
    used = np.r_[healthy.used[:onset], faulty.used[onset:end]]
    fridge = np.r_[healthy.watts["fridge"][:onset], faulty.watts["fridge"][onset:end]]
    return replace(
        healthy, recording=healthy.recording.with_channels({"mains": used}), used=used, watts={"fridge": fridge}
    )


def raw_evidence(mains: pd.Series, alert: dict) -> str:
    """The same quantity from the raw mains between 01:00 and 05:00, with no model: four weeks before, and the week."""
    nights = mains.tz_convert(ZONE).tz_localize(None).between_time("01:00", "05:00").dropna()
    floor = nights.groupby(nights.index.normalize()).transform("quantile", 0.1)
    is_on = nights > floor + 35
    runs = find_runs(is_on.to_numpy(), shortest_run=10)
    minutes = pd.Series(np.diff(runs).ravel() / 2, nights.index[runs[:, 0]])
    values = {"watts": floor, "minutes": minutes}.get(alert["unit"], is_on.astype(float))
    daily, since = values.resample("D").mean(), pd.Timestamp(alert["since"][:10])
    before = daily[since - pd.Timedelta("28D") : since - pd.Timedelta("1D")].median()
    return f"{before:.3g} to {daily[since : since + pd.Timedelta('6D')].median():.3g}"


def health(scratch: Path, models: Path) -> None:
    for name, labels in FRIDGE_LABELS.items():
        model = wattsieve.load(trained(models / f"{labels}.model", home(labels, "30s")[["mains", "fridge"]]))
        mains = home(name, "30s")["mains"]
        healthy = find_parts(read_recording(mains, ReadOptions(zone=ZONE)), model)
        print(f"{name}, untouched (the fridge's verdict is {healthy.verdicts['fridge']}):")
        for a in alerts_of(healthy):
            evidence = raw_evidence(mains, a)
            print(
                f"  {a['since']} {a['kind']}: {a['before']:.3g} to {a['after']:.3g} {a['unit']}; raw nights {evidence}"
            )
        faulty, day = find_parts(with_longer_cycles(healthy), model), DAY_S // 30
        midnight = -healthy.recording.start_s % DAY_S // 30
        delays = {}
        for onset in range(midnight + 28 * day, len(mains) - 7 * day, 7 * day):
            is_known = ~np.isnan(healthy.used[onset - 28 * day : onset + 7 * day])
            if min(is_known[: 28 * day].mean(), is_known[28 * day :].mean()) < 0.8:
                continue
            began = mains.index[onset].tz_localize(None)
            alerts = alerts_of(spliced(healthy, faulty, onset, onset + 7 * day - day // 24))
            days = [(pd.Timestamp(a["flagged"]) - began).days + 1 for a in alerts if a["kind"] == "runs_longer"]
            delays[str(began.date())] = min((count for count in days if count > 0), default=None)
        caught = [count for count in delays.values() if count]
        print(
            f"  A fault from each week in turn: {len(caught)} of {len(delays)} flagged within 7 days, on days {caught}"
        )
        print(f"  Missed: {[date for date, count in delays.items() if not count]}")


def clocks() -> np.ndarray:
    used = os.times()
    return np.array([time.perf_counter(), used.children_user + used.children_system])


def timed(*arguments: object) -> np.ndarray:
    """Seconds on the clock and seconds of CPU. On a busy machine only the second means much."""
    began = clocks()
    subprocess.run([sys.executable, "-m", "wattsieve", *map(str, arguments)], check=True, capture_output=True)
    return clocks() - began


def time_page(page: Path) -> None:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.goto(page.as_uri())
        tab.wait_for_selector("body[data-ready]")
        print(f"  Chromium has drawn every chart after {tab.evaluate('performance.now()') / 1000:.1f} s")
        press = """width => new Promise(done => {
            const began = performance.now();
            document.querySelector(`[data-width="${width}"]`).click();
            requestAnimationFrame(() => setTimeout(() => done(performance.now() - began)));
        })"""
        print(f"  Slowest of 8 zooms: {max(tab.evaluate(press, w) for w in (604800, 86400, 10800, 0) * 2):.0f} ms")


def speed(scratch: Path, models: Path) -> None:
    model = trained(models / "simulated.model", simulate_home(7, 6, seed=1))
    year = simulate_home(365, 6, seed=2)
    year = year.with_channels({"mains": year.channels["mains"]})
    write_blocks([year], scratch / "year.parquet")
    write_blocks([year.rows(0, 30_000)], scratch / "days.parquet")
    page, common = scratch / "report.html", ("--model", model, "--zone", ZONE)
    options = (*common, "--tariff", night_tariff(scratch), "-o", page)
    # Compiles the kernels, if they are not cached yet.
    timed("report", scratch / "days.parquet", *options)
    splitting = timed("disaggregate", scratch / "year.parquet", *common, "-o", scratch / "split.parquet")
    reporting = timed("report", scratch / "year.parquet", *options)
    print("A simulated year at 6 s")
    for kind, split_s, report_s in zip(("Clock", "CPU"), splitting, reporting, strict=True):
        print(f"  {kind}: disaggregate {split_s:.1f} s, report {report_s:.1f} s ({report_s / split_s:.2f}×)")
    print(f"  The page is {page.stat().st_size / 1e6:.1f} MB")
    if shutil.which("chromium"):
        time_page(page)


def main() -> None:
    parts = {part.__name__: part for part in (saving, health, speed)}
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
