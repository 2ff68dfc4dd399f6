"""The benchmark tasks and their independent scorer, which lie beside the folder that WATTSIEVE_DATA names."""

import os
import runpy
import sys
from pathlib import Path

DATA = Path(os.environ.get("WATTSIEVE_DATA") or sys.exit("Set WATTSIEVE_DATA to the folder of recordings.")).resolve()
TASKS = runpy.run_path(str(DATA.parent / "tasks.py"))
MAIN_TASKS = ("ukdale1", "ukdale2", "refit2", "refit2-fast")
