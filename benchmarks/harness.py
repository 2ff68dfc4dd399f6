"""The tasks in specs/, on the recordings in the folder that WATTSIEVE_DATA names."""

import os
import sys
from pathlib import Path

from wattsieve.services.benchmark.spec import read_spec
from wattsieve.workflows.training import train

DATA = Path(os.environ.get("WATTSIEVE_DATA") or sys.exit("Set WATTSIEVE_DATA to the folder of recordings.")).resolve()
SPECS = Path(__file__).parent / "specs"
TASKS = {home.name: home for home in read_spec(SPECS / "accuracy.toml", DATA).homes}
UNSEEN = {f"unseen-{home.name}": home for home in read_spec(SPECS / "unseen.toml", DATA).homes}
MAIN_TASKS = ("ukdale1", "ukdale2", "refit2", "refit2-fast")


def task_table(task, part):
    """A task's `train` or `test` span, at its period."""
    home = (TASKS | UNSEEN)[task]
    return home.read(getattr(home, part), home.periods[0]).to_frame()


def left_out(task):
    """The build of the shipped model that never saw a task's home. scripts/build_shipped_model.py makes it."""
    return SPECS.parents[1] / "build" / "shipped" / f"without-{task.partition('-')[0]}.model"


def trained_on(task):
    """A model of a task's training span, with the defaults. Any prior has never seen the home."""
    return train(task_table(task, "train"), pretrained=left_out(task))
