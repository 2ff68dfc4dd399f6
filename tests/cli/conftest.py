import sys
from types import SimpleNamespace

import pytest

from wattsieve.cli.app import main


@pytest.fixture
def call(tmp_path, monkeypatch, capsys):
    """Like `run`, but in this process and in `tmp_path`, which saves seconds of imports."""

    def call(*arguments, status=0):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", ["wattsieve", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        stdout, stderr = capsys.readouterr()
        assert stopped.value.code == status, stderr
        return SimpleNamespace(stdout=stdout, stderr=stderr)

    return call
