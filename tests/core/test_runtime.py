import errno
import signal
import subprocess
import sys

import pytest

from wattsieve.core.errors import InputError, import_extra
from wattsieve.core.outputs import atomic_output, spreadsheet_text
from wattsieve.core.threads import limit_threads, parallel_map, thread_count


@pytest.mark.parametrize(
    ("fault", "raised"), [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, ""), InputError)]
)
def test_a_broken_write_leaves_the_earlier_file_and_nothing_else(tmp_path, fault, raised):
    (tmp_path / "out.csv").write_text("earlier")
    with pytest.raises(raised), atomic_output(tmp_path / "out.csv") as scratch:
        scratch.write_text("half")
        raise fault
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.csv", "earlier")]


def test_a_kill_during_a_write_leaves_the_earlier_file(tmp_path):
    (tmp_path / "out.csv").write_text("earlier")
    script = (
        "import os; from wattsieve.core.outputs import atomic_output\n"
        "with atomic_output('out.csv') as scratch: scratch.write_text('half'); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == -signal.SIGKILL
    assert (tmp_path / "out.csv").read_text() == "earlier"


def test_a_private_file_stays_private(tmp_path):
    (tmp_path / "out.csv").touch(mode=0o600)
    with atomic_output(tmp_path / "out.csv") as scratch:
        scratch.write_text("new")
    assert (tmp_path / "out.csv").stat().st_mode & 0o777 == 0o600


def test_formulas_become_text():
    assert [spreadsheet_text(text) for text in ("=1+1", " @x", "kettle")] == ["'=1+1", "' @x", "kettle"]
    assert [spreadsheet_text(text)[0] for text in ("+1", "-1", "\tx", "\rx")] == ["'"] * 4


def test_nested_work_keeps_its_order_and_takes_no_more_threads():
    with limit_threads(3):
        results = parallel_map(lambda n: (sum(parallel_map(abs, range(n))), thread_count()), range(20))
    assert results == [(n * (n - 1) // 2, 1) for n in range(20)]


def test_a_missing_extra_gives_the_command_that_installs_it():
    with pytest.raises(InputError, match=r"pip install '\.\[live\]'"):
        import_extra("no_such_module", "live")
