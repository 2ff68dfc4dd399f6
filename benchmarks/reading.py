"""Time reading against pandas, and measure its peak memory: python benchmarks/reading.py [CASE...]

The files are simulated, and kept in build/reading. Each measurement runs in a process of its own.
`ten-years-csv` writes 1.7 GB, so it runs only when it is named.
"""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv as arrow_csv
from timing import peak_mb, time_call

from wattsieve.core.recording import Recording
from wattsieve.readings.sources import read_recording
from wattsieve.readings.writing import write_blocks

FOLDER = Path("build/reading")
START_S = 1_672_531_200
YEAR_ROWS = 5_256_000
ROUNDS = 3


def years(count: int, rows: int = YEAR_ROWS, period_s: int = 6) -> Iterator[Recording]:
    """`count` consecutive blocks of random mains, each a year at 6 s by default."""
    for year in range(count):
        watts = np.random.default_rng(year).gamma(2, 200, rows).round(1).astype(np.float32)
        yield Recording(START_S + year * rows * period_s, period_s, {"mains": watts})


def write_loose_year(path: Path) -> None:
    """Rows 5 to 7 s apart, with an hour's gap each month."""
    spacings = np.random.default_rng(0).integers(5, 8, YEAR_ROWS)
    spacings[:: YEAR_ROWS // 12] = 3_600
    times = pa.array(START_S + np.cumsum(spacings), pa.timestamp("s"))
    arrow_csv.write_csv(pa.table({"time": times, "mains": next(years(1)).mains}), path)


CASES: dict[str, tuple[str, Callable[[Path], None]]] = {
    "year": ("year.csv", lambda path: write_blocks(years(1), path)),
    "loose-year": ("loose-year.csv", write_loose_year),
    "ten-years": ("ten-years.parquet", lambda path: write_blocks(years(10), path)),
    "ten-years-csv": ("ten-years.csv", lambda path: write_blocks(years(10), path)),
    "day": ("day.csv", lambda path: write_blocks(years(1, 1_440, 60), path)),
}


def parse_with_pandas(path: Path) -> None:
    """The baseline: read the table and parse its times."""
    frame = pd.read_csv(path) if path.suffix == ".csv" else pd.read_parquet(path)
    pd.to_datetime(frame["time"], utc=True)


def measure(reader: str, path: Path) -> None:
    """Print the best wall and CPU times within half a second, and the first run's peak memory above the imports'."""
    read = parse_with_pandas if reader == "pandas" else read_recording
    imports_mb, seconds, cpu_seconds, peaks = peak_mb(), [], [], []
    while sum(seconds) < 0.5:
        began_cpu = time.process_time()
        seconds.append(time_call(lambda: read(path))[0])
        cpu_seconds.append(time.process_time() - began_cpu)
        peaks.append(peak_mb() - imports_mb)
    print(json.dumps([min(seconds), min(cpu_seconds), peaks[0]]))


def measure_apart(reader: str, path: Path) -> list[float]:
    """`measure` in a fresh process: wall seconds, CPU seconds and MB."""
    return list(json.loads(subprocess.check_output([sys.executable, __file__, "--measure", reader, str(path)])))


def main(names: list[str]) -> None:
    """Write any missing files, and print both readers' figures for each case."""
    titles = ("wall s", "CPU s", "MB")
    print(f"{'case':14}{'':10}" + "".join(f"{title:>9}" for title in titles))
    for name in names or [name for name in CASES if name != "ten-years-csv"]:
        file, write = CASES[name]
        path = FOLDER / file
        if not path.exists():
            FOLDER.mkdir(parents=True, exist_ok=True)
            write(path)
        # The two take turns, so that a busy spell on the machine does not fall on one of them.
        rounds = [[measure_apart(reader, path) for reader in ("wattsieve", "pandas")] for _ in range(ROUNDS)]
        ours, theirs = np.min(rounds, axis=0)
        for reader, figures in (("wattsieve", ours), ("pandas", theirs), ("ratio", theirs / np.maximum(ours, 1e-9))):
            print(f"{name:14}{reader:10}" + "".join(f"{figure:9.3f}" for figure in figures), flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        measure(sys.argv[2], Path(sys.argv[3]))
    else:
        main(sys.argv[1:])
