"""The figures in docs/no-submeters.md. Needs WATTSIEVE_DATA and the models left by scripts/build_shipped_model.py.

python benchmarks/no_submeters.py [unseen] [cars] [absent] [intervals] [bursts]
"""

import argparse
import runpy
import sys
from itertools import filterfalse
from pathlib import Path

import numpy as np
import pandas as pd
from harness import DATA, SPECS, UNSEEN, task_table
from loose_intervals import loose_intervals

from wattsieve import benchmark, load, score
from wattsieve.core.recording import is_input
from wattsieve.models.checks import GOOD, UNRELIABLE
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.sources import read_recording
from wattsieve.signal.runs import find_runs
from wattsieve.training.labels.intervals import read_intervals
from wattsieve.workflows.fitting import Recipe
from wattsieve.workflows.predictions import paired
from wattsieve.workflows.teaching import teach

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / "scripts"), str(DATA.parent)]
from public_homes import left_out_path  # noqa: E402

LARGE_LOADS = ["heat_pump", "air_conditioner", "water_heater", "tumble_dryer", "shower"]
# Above the Emporia heat pump's steady running.
BURST_WATTS = 2800


def unseen_homes():
    """Each `unseen-*` task's home, its test span, and a shipped model that never saw that home."""
    for task, home in UNSEEN.items():
        yield home.name, task_table(task, "test"), load(left_out_path(home.name))


def show(title, table):
    print(f"\n{title}\n{table.round(2).to_string(na_rep='')}", flush=True)


def unseen():
    """The scores and verdicts of specs/unseen.toml, each home's ratio to always-zero, and the energy in `other`."""
    scores, columns = benchmark(SPECS / "unseen.toml").scores, ["mae", "mae_of_zero", "f1", "energy_error"]
    table = scores[scores.method != "zero"].set_index(["home", "appliance"]).rename(columns={"verdict": "called"})
    table, homes = table[[*columns, "called", "proved"]], table.groupby("home", sort=False)[columns].mean()
    for home, truth, model in unseen_homes():
        split = model.disaggregate(truth[["mains"]])
        homes.loc[home, "other"] = split.other.sum() / split.mains.sum()
    homes["ratio"] = homes.mae / homes.mae_of_zero
    show("Appliances", table)
    show("Homes", pd.concat([homes, homes.median().to_frame("median").T]))
    show("Called, against proved", pd.crosstab(table.called, table.proved))
    large = table[table.index.isin(LARGE_LOADS, level=1)]
    print(f"Large loads' median daily energy error: {large.energy_error.median():.2f}, of {len(large)}.")
    good = table[table.proved == GOOD]
    print(f"Proved good, and called at least rough: {(good.called != UNRELIABLE).sum()} of {len(good)}.")


def cars():
    """Real charging sessions, of three drivers for each home, laid over its mains at 60 s."""
    with_car = runpy.run_path(str(DATA.parent / "meters.py"))["with_car"]
    drivers = [rows for _, rows in pd.read_csv(DATA / "signatures/car_sessions.csv").groupby("driver")]
    errors = {}
    for number, (home, truth, model) in enumerate(unseen_homes()):
        mains = truth[["mains"]].resample("60s").mean()
        mains = mains[mains.last_valid_index() - pd.Timedelta("28D") :]
        for turn, sessions in enumerate(drivers[3 * number : 3 * number + 3]):
            laid = with_car(mains, sessions, "UTC").dropna()
            if laid.car_charger.sum() > 0:
                split = model.disaggregate(laid[["mains"]])
                errors[home, turn] = score(laid, split).energy_error["car_charger"]
    show("A car's daily energy error", pd.Series(errors).unstack())
    print(f"Median: {np.median(list(errors.values())):.2f}, of {len(errors)}.")


def absent():
    """The energy still credited to an appliance after its submeter is subtracted, over what it had used."""
    shares = {}
    for home, truth, model in unseen_homes():
        for name in filterfalse(is_input, truth):
            known = truth[["mains", name]].dropna()
            split = model.disaggregate((known.mains - known[name]).clip(lower=0).rename("mains"))
            shares[home, name] = paired(known, split, ReadOptions())[1][name].sum() / known[name].sum()
    shares = pd.Series(shares)
    show("One appliance subtracted", shares.unstack())
    print(f"Under a tenth: {(shares < 0.1).sum()} of {len(shares)}.")


def intervals():
    """Teach from ten loosely marked runs of each appliance, in three draws, and score the test span."""
    for task in ("refit2", "ukdale2"):
        home, truth = read_recording(task_table(task, "train")), task_table(task, "test")
        means, start = [], load(left_out_path(task))
        for seed in range(3):
            marks = read_intervals(loose_intervals(home, count=10, seed=seed), home)
            model = teach(home.only(["mains"]), marks, Recipe(), start)
            means.append(score(truth, model.disaggregate(truth[["mains"]])).loc["mean"].rename(seed))
        unmarked = score(truth, start.disaggregate(truth[["mains"]])).loc["mean"].rename("no marks")
        table = pd.DataFrame([*means, (sum(means) / 3).rename("mean"), unmarked])
        show(f"{task}, from ten loose intervals per appliance", table)


def bursts():
    """Mark ten bursts each of the Emporia home's heat pump and water heater, in three draws; score the test span."""
    known, truth, names = task_table("emporia1", "train"), task_table("emporia1", "test"), ["heat_pump", "water_heater"]
    home, start = read_recording(known[["mains"]]), load(left_out_path("emporia1"))
    runs = {name: find_runs(known[name].to_numpy()[:-1] > BURST_WATTS, shortest_run=2) for name in names}
    models = {"no marks": start.adapted(home)}
    for seed in range(3):
        random = np.random.default_rng(seed)
        rows = [(name, *known.index[run]) for name in names for run in random.permutation(runs[name])[:10]]
        marks = read_intervals(pd.DataFrame(rows, columns=["appliance", "start", "end"]), home)
        models[f"draw {seed}"] = teach(home, marks, Recipe(), start)
    scores = {name: score(truth, model.disaggregate(truth[["mains"]])).loc[names] for name, model in models.items()}
    table = {name: one.mae for name, one in scores.items()} | {"always-zero": scores["no marks"].mae_of_zero}
    show("MAE in W", pd.DataFrame(table))


def main():
    """Run the checks named on the command line, or else all."""
    checks = {check.__name__: check for check in (unseen, cars, absent, intervals, bursts)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checks", nargs="*", metavar="CHECK")
    arguments = parser.parse_args()
    if unknown := set(arguments.checks) - checks.keys():
        parser.error(f"there is no check called {', '.join(unknown)}")
    for name in arguments.checks or checks:
        checks[name]()


if __name__ == "__main__":
    main()
