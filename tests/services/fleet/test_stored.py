"""Results that an earlier version left in the output folder. scripts/store_fixtures.py made these."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from wattsieve.readings.options import ReadOptions
from wattsieve.services.fleet.run import run_fleet

STORED = Path(__file__).parents[2] / "stored"
MODEL = STORED.parent / "models" / "stored" / "format1-evolved.model"


@pytest.mark.parametrize("results", sorted(STORED.rglob("fleet/results")), ids=lambda path: path.parents[1].name)
def test_a_run_over_stored_results_gives_the_same_figures(results, cluster, tmp_path):
    out, tariffs = shutil.copytree(results, tmp_path / "results"), [STORED / "0.1.0" / "tariffs" / "night.toml"]
    places = map(str, (STORED / "fleet" / "homes", out, MODEL))
    result = run_fleet(*places, ReadOptions(zone="Europe/London"), cluster.scheduler_address, tariffs=tariffs)
    assert (result.split + result.skipped, result.failed) == (2, 0)
    for name in ("summary.csv", "load_by_hour.csv", "splits/a.parquet", "splits/b.parquet"):
        read = pd.read_csv if name.endswith("csv") else pd.read_parquet
        # Verdicts are judged anew, and notes may be reworded.
        before = read(results / name).filter(regex="^(?!homes_|.*(notes|verdict)$)")
        pd.testing.assert_frame_equal(read(out / name)[before.columns], before, atol=1e-4)
