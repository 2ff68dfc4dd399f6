"""The labelled public recordings in the folder that WATTSIEVE_DATA names. docs/data-credits.md credits them."""

import os
import sys
from pathlib import Path

from wattsieve.core.recording import Recording
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.sources import read_recording

# The homes that score the shipped model, and a file of each. Alternate ones are left out together.
SCORED_HOMES = {
    "ukdale1": "ukdale1_60s",
    "ukdale2": "ukdale2_6s",
    "ideal65": "ideal65_60s",
    "refit2": "refit2_30s",
    "redd1": "redd1_3s",
    "redd6": "redd6_3s",
    "ampds": "ampds_60s",
    "emporia1": "emporia1_60s",
}
# The homes on which its design and constants are chosen.
VALIDATION_HOMES = (
    "redd2", "redd5", "ukdale4", "uci1", "rhced1", "refit3", "refit5", "refit7", "refit9", "refit10", "refit17",
)  # fmt: skip


def data_folder() -> Path:
    """The folder of public recordings. Exits if WATTSIEVE_DATA does not name one."""
    if not os.environ.get("WATTSIEVE_DATA"):
        sys.exit("Set WATTSIEVE_DATA to the folder of public recordings.")
    return Path(os.environ["WATTSIEVE_DATA"]).resolve()


def read_home(name: str, **options: str) -> Recording:
    """A file in homes/, by its stem. `options` are those of `ReadOptions`."""
    return read_recording(data_folder() / "homes" / f"{name}.parquet", ReadOptions(**options))


def left_out_path(home: str, folder: Path = Path("build/shipped")) -> Path:
    """Where build_shipped_model.py leaves a shipped model that never saw this scored or validation home."""
    return folder / ("base.model" if home in VALIDATION_HOMES else f"without-{home}.model")
