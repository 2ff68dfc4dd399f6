"""The figures in docs/no-submeters.md. Needs WATTSIEVE_DATA and the models left by scripts/build_shipped_model.py.

python benchmarks/no_submeters.py [unseen] [homes] [absent] [intervals] [discover]
"""

import argparse
import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
from loose_intervals import loose_intervals

from wattsieve.core.recording import Recording
from wattsieve.models.checks import UNRELIABLE
from wattsieve.models.model import Model
from wattsieve.readings.sources import read_recording
from wattsieve.scoring.metrics import f1_score, score_blocks
from wattsieve.signal.runs import rows_in_runs
from wattsieve.training.labels.intervals import read_intervals
from wattsieve.workflows.discovery import describe_loads
from wattsieve.workflows.fitting import Recipe
from wattsieve.workflows.teaching import teach

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "scripts"))
from build_shipped_model import score_home
from public_homes import LONG_HOMES, data_folder, read_home

SHOWN = ["mae", "mae_of_zero", "f1", "energy_error"]


def task_span(task: str, part: str) -> Recording:
    """The `train` or `test` span of a task."""
    spec = tomllib.loads((data_folder() / "tasks.toml").read_text())[task]
    file, start, end = spec[part]
    return read_home(file, start=start, end=end, period=spec["period"])


def mains_of(home: Recording) -> Recording:
    """The home without its submeters."""
    return home.with_channels({"mains": home.mains})


def show(title: str, table: pd.DataFrame) -> None:
    """Print a table under a title."""
    print(f"\n{title}\n{table.round(2).to_string()}", flush=True)


def show_scores(title: str, truth: Recording, model: Model) -> None:
    """Split the mains of `truth`, and print each appliance's scores and verdict."""
    split = model.split(mains_of(truth))
    table = score_blocks(truth, [split.watts])[SHOWN]
    table.loc["mean"] = table.mean()
    show(title, table.assign(verdict=pd.Series(split.verdicts, dtype=str)).fillna({"verdict": ""}))


def unseen(left_out: dict[str, Model]) -> None:
    """Score the unseen-ukdale2 task with the model that left that home out."""
    truth = task_span("unseen-ukdale2", "test")
    show_scores("unseen-ukdale2", truth, left_out["ukdale2"])


def homes(left_out: dict[str, Model]) -> None:
    """Score each long home with the model that left it out."""
    scores = pd.concat({home: score_home(model, home) for home, model in left_out.items()}, names=["home"])
    show("Each home left out", scores[[*SHOWN, "proved"]])
    failed = scores.proved == UNRELIABLE
    print(f"Rough or better: {(~failed).sum()} of {len(scores)}.")


def absent(left_out: dict[str, Model]) -> None:
    """The energy still credited to an appliance after its submeter is subtracted, over what it had used."""
    kwh = {}
    for home, model in left_out.items():
        for truth in map(read_home, LONG_HOMES[home]):
            for name in (name for name in model.appliances if name in truth.channels and (home, name) not in kwh):
                without = truth.with_channels({"mains": np.maximum(truth.mains - truth.channels[name], 0)})
                credited = model.split(without).watts.channels[name]
                kwh[home, name] = truth.kwh(credited), truth.kwh(truth.channels[name])
    table = pd.DataFrame(kwh, index=["credited", "used"]).T
    shares = table.credited / table.used
    show("One appliance subtracted", shares.unstack())
    print(f"Under a tenth: {(shares < 0.1).sum()} of {len(shares)}. Mean share: {shares.mean():.2f}.")


def intervals(left_out: dict[str, Model]) -> None:
    """Teach from ten loosely marked runs of each appliance, and score the test span."""
    for task in ("ukdale2", "refit2"):
        home = task_span(task, "train")
        marks = read_intervals(loose_intervals(home, count=10, seed=0), home)
        model = teach(mains_of(home), marks, Recipe(), left_out[task])
        show_scores(f"{task}, from ten loose intervals per appliance", task_span(task, "test"), model)


def discover(_: dict[str, Model]) -> None:
    """Score the loads that discovery names a water heater and a shower against their submeters."""
    emporia = read_recording(data_folder() / "formats/exports/emporia_1min.csv")
    print()
    for home, name in ((emporia, "water_heater"), (read_home("ideal65_60s"), "shower")):
        found = [one for load in describe_loads(mains_of(home)) if load.name == name for one in load.intervals]
        rows = (
            np.array([[one.start_s, one.end_s] for one in found], int).reshape(-1, 2) - home.start_s
        ) // home.period_s
        known = ~np.isnan(home.channels[name])
        score = f1_score(home.channels[name] > 1000, rows_in_runs(rows, len(home)) & known)
        print(f"discover, the load that it names {name}: F1 {score:.2f} (always-zero 0)")


def main() -> None:
    """Run the checks named on the command line, or else all."""
    checks = {check.__name__: check for check in (unseen, homes, absent, intervals, discover)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checks", nargs="*", metavar="CHECK")
    parser.add_argument("--left-out", type=Path, default=Path("build/left_out"))
    arguments = parser.parse_args()
    if unknown := set(arguments.checks) - checks.keys():
        parser.error(f"there is no check called {', '.join(unknown)}")
    left_out = {path.stem: Model.load(path) for path in arguments.left_out.glob("*.model") if path.stem in LONG_HOMES}
    if not left_out:
        parser.error(f"{arguments.left_out} has no models. Run scripts/build_shipped_model.py first.")
    for name in arguments.checks or checks:
        checks[name](dict(sorted(left_out.items())))


if __name__ == "__main__":
    main()
