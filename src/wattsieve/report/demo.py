"""The whole job on a simulated household."""

from pathlib import Path

import pandas as pd

from wattsieve.appliances.simulator import simulate_home
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.recording import DAY_S
from wattsieve.insights.tariffs.example_tariffs import example_tariff
from wattsieve.readings.writing import write_blocks
from wattsieve.report.build import Report, make_report, write_text
from wattsieve.workflows.evaluation import evaluate
from wattsieve.workflows.splitting import write_split
from wattsieve.workflows.training import train

TRAINING_DAYS, LATER_DAYS, PERIOD_S = 14, 28, 30
FILES = {
    "train.csv": "the early days, with submeters",
    "mains.csv": "the later days, mains only",
    "truth.csv": "the later days, with submeters",
    "home.model": "the model",
    "split.csv": "the later days, split",
    "tariff.toml": "a made-up night tariff",
    "report.html": "the report: open it in a browser",
}
# The simulated home is easy, so a short training splits it well.
_EFFORT = 0.1
_MARKER = "SIMULATED.txt"
_BANNER = Message("demo_is_simulated")


def run_demo(folder: Path) -> tuple[pd.DataFrame, Report]:
    """Train on the early days, and write `FILES` into `folder`. Returns the later days' scores and report."""
    _claim_folder(folder)
    home = simulate_home(TRAINING_DAYS + LATER_DAYS, PERIOD_S)
    cut = TRAINING_DAYS * DAY_S // PERIOD_S
    early, later = home.rows(0, cut), home.rows(cut, len(home))
    mains = later.with_channels({"mains": later.mains})
    for name, recording in (("train.csv", early), ("mains.csv", mains), ("truth.csv", later)):
        write_blocks([recording], folder / name)
    write_text(folder / "tariff.toml", example_tariff("night"))
    model = train(early, effort=_EFFORT)
    model.save(folder / "home.model")
    write_split(model.split(mains), folder / "split.csv")
    report = make_report(mains, model, folder / "tariff.toml")
    report.write_page(folder / "report.html", _BANNER)
    return evaluate(later, model), report


def _claim_folder(folder: Path) -> None:
    """Mark `folder` as the demo's. Its file names are common, so it replaces only files that it wrote."""
    taken = [name for name in FILES if (folder / name).exists()]
    if taken and not (folder / _MARKER).exists():
        raise InputError("demo_would_replace_files", folder, names=", ".join(taken))
    write_text(folder / _MARKER, f"{_BANNER}\n`wattsieve demo` replaces these files: {', '.join(FILES)}.\n")
