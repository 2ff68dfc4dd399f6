"""Users' text reaches the terminal as text."""

import json
import os
import pty
import subprocess
import sys
import unicodedata
from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from wattsieve.cli.terminal import visible
from wattsieve.readings.writing import write_blocks

CODES = "\x1b[31m\x1b]0;title\x07\x9b2J\r"
SPELT = r"\x1b[31m\x1b]0;title\x07\x9b2J\r"


@given(st.text(st.characters(max_codepoint=0x200)))
def test_only_control_characters_are_spelt_out(text):
    assert not any(unicodedata.category(letter) == "Cc" for letter in visible(text))
    assert visible(plain := "".join(filter(str.isprintable, text))) == plain


def test_names_in_results_notes_and_errors_are_text(call, tmp_path, home):
    day, name = home.rows(0, 2880), f"day{CODES}.csv"
    day.to_frame().rename(columns={"kettle": "plug\x1b[5m"}).to_csv(tmp_path / name)
    (tmp_path / "tariff.toml").write_text('price = 0.3\ncurrency = "\\u001b[5m"\n')
    found = call("inspect", name).stdout
    assert f"day{SPELT}.csv" in found
    assert r"plug\x1b[5m" in found
    assert json.loads(call("inspect", name, "--json").stdout)["source"] == name
    reported = call("report", name, "--tariff", "tariff.toml", "-o", f"{CODES}.html")
    assert f"Wrote {SPELT}.html" in reported.stdout
    error = call("inspect", f"no\n{name}", status=2).stderr
    assert error.startswith(f"error: no\\nday{SPELT}.csv")
    assert not set(found + reported.stdout + reported.stderr + error) & set("\x1b\x07\x9b\r")


def test_a_name_that_stdout_cannot_encode_is_spelt_out(run, tmp_path, home):
    home.rows(0, 100).to_frame().rename(columns={"kettle": "水壶"}).to_csv(tmp_path / "day.csv")
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONIOENCODING": "ascii"}}
    printed = run("report", "day.csv", "-o", "家\udc9b.html", **options).stdout
    assert r"\u6c34\u58f6" in printed
    assert r"Wrote \u5bb6\udc9b.html" in printed


def test_a_terminal_still_gets_styles_and_progress_bars(tmp_path, home):
    for day in range(2):
        write_blocks([home.rows(100 * day, 100 * day + 100)], tmp_path / f"{day}{CODES}.csv")
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "wattsieve", "inspect", *sorted(tmp_path.iterdir())]
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=os.environ | {"TERM": "xterm"}):
        os.close(terminal)
        shown = b""
        # Linux ends a terminal's output with an error.
        with os.fdopen(screen, "rb", buffering=0) as file, suppress(OSError):
            while piece := file.read(4096):
                shown += piece
    assert b"\x1b[1m" in shown
    assert b"Reading files" in shown
    assert SPELT.encode() in shown
    assert shown.count(rb"\x1b") == 2
