import json
import os
import signal
import subprocess
import sys
import time
from functools import partial

import pandas as pd

from wattsieve.readings.writing import write_blocks


def test_a_local_cluster_splits_what_it_can_and_exits_1(run, home, model_path, tmp_path):
    write_blocks([home.rows(0, 2880)], tmp_path / "homes" / "good.csv")
    (tmp_path / "homes" / "bad.csv").write_text("")
    result = run("fleet", "homes", "-o", "out", "--model", model_path, "--workers", 1, "--json", status=1, cwd=tmp_path)
    printed = json.loads(result.stdout)
    assert (printed["split"], printed["failed"]) == (1, 1)
    # One day is too short for good.
    assert printed["appliances"]["fridge"]["verdicts"] == {"rough": 1}
    assert result.stderr.startswith("note: bad failed: bad.csv")
    assert (tmp_path / "out" / "splits" / "good.parquet").exists()


def test_ctrl_c_stops_quietly_and_leaves_only_whole_files(home, model_path, tmp_path):
    write_blocks([home], tmp_path / "home.parquet")
    (tmp_path / "homes").mkdir()
    for number in range(300):
        os.link(tmp_path / "home.parquet", tmp_path / "homes" / f"{number}.parquet")
    command = [
        sys.executable,
        "-m",
        "wattsieve",
        "fleet",
        "homes",
        "-o",
        "out",
        "--model",
        model_path,
        "--workers",
        "1",
    ]
    # A shell's background job ignores SIGINT, and its children would inherit that.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, process_group=0, preexec_fn=heed) as process:
        while process.poll() is None and not list(tmp_path.glob("out/receipts/[0-9]*")):
            time.sleep(0.02)
        os.killpg(process.pid, signal.SIGINT)
        assert b"Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 130
    assert not list(tmp_path.glob("out/*.csv"))
    assert {len(pd.read_parquet(path)) for path in tmp_path.glob("out/splits/[0-9]*")} == {len(home)}
