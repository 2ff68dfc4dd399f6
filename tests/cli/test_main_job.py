import json
import os
import pty
import re
import resource
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def truth(home, tmp_path):
    home.rows(7 * 2880, len(home)).to_frame().to_csv(tmp_path / "truth.csv")
    return tmp_path / "truth.csv"


def test_the_commands_do_what_python_does(run, model, model_path, truth, tmp_path):
    result = run("disaggregate", truth, "--model", model_path, "-o", tmp_path / "split.csv")
    assert "good" in result.stdout
    assert "\x1b" not in result.stdout + result.stderr
    split = pd.read_csv(tmp_path / "split.csv", index_col="time")
    assert list(split) == ["mains", *model.appliances, "other"]
    np.testing.assert_allclose(split, model.disaggregate(truth), atol=0.01)
    scores = json.loads(run("evaluate", truth, "--model", model_path, "--json").stdout)
    assert scores["mean"]["mae"] < 0.2 * scores["mean"]["mae_of_zero"]
    assert scores["appliances"]["kettle"]["verdict"] == "good"
    assert float(re.search(r"kettle: fidelity ([\d.]+)", run("rules", model_path).stdout)[1]) >= 0.9


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,mains\n2024-01-01T00:00Z,1\n2024-01-01T00:01Z,2\n", "no appliance to learn"),
        ("time,mains,kettle\n2024-01-01T00:00Z,100,0\n2024-01-01T00:01Z,200,0\n", "kettle never switched on"),
        ("time,kettle,fridge\n2024-01-01T00:00Z,1,0\n2024-01-01T00:01Z,2,0\n", "--mains"),
        ("time,mains,kettle\n", "bad.csv"),
    ],
)
def test_bad_training_input_names_the_cause_and_keeps_the_earlier_model(run, tmp_path, text, cause):
    (tmp_path / "bad.csv").write_text(text)
    (tmp_path / "home.model").write_text("earlier")
    assert cause in run("train", tmp_path / "bad.csv", "-o", tmp_path / "home.model", status=2).stderr
    assert (tmp_path / "home.model").read_text() == "earlier"


def test_an_output_never_replaces_an_input(run, model_path, truth, tmp_path):
    before = truth.read_bytes()
    (tmp_path / "link.csv").symlink_to(truth)
    result = run("disaggregate", truth, "--model", model_path, "-o", tmp_path / "link.csv", status=2)
    assert "also an input" in result.stderr
    assert truth.read_bytes() == before


@pytest.mark.parametrize("name", ["split.csv", "split.parquet"])
def test_a_disk_that_fills_up_keeps_the_earlier_output(run, model, model_path, truth, tmp_path, name):
    model.disaggregate(truth)
    (tmp_path / name).write_text("earlier")
    result = run(
        *("disaggregate", truth, "--model", model_path, "-o", tmp_path / name),
        status=2,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
    )
    assert "cannot write" in result.stderr
    assert (tmp_path / name).read_text() == "earlier"


def test_a_terminal_shows_progress(model_path, truth, tmp_path):
    screen, terminal = pty.openpty()
    command = [
        sys.executable,
        "-m",
        "wattsieve",
        "disaggregate",
        truth,
        "--model",
        model_path,
        "-o",
        tmp_path / "s.csv",
    ]
    with subprocess.Popen(command, stderr=terminal, stdout=subprocess.DEVNULL, env=os.environ | {"TERM": "xterm"}):
        os.close(terminal)
        shown = b""
        while b"Splitting" not in shown:
            shown += os.read(screen, 4096)
    assert b"Splitting" in shown


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "wattsieve", *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    return {line.split("|")[-1].strip() for line in lines}


def test_help_and_splitting_import_only_what_they_need(model_path, truth, tmp_path):
    assert not imported_by("--help") & {"numpy", "pandas", "numba", "importlib.metadata"}
    splitting = imported_by("disaggregate", truth, "--model", model_path, "-o", tmp_path / "s.csv")
    assert "numba" in splitting
    assert not splitting & {"lightgbm", "sklearn"}
