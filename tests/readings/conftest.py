import pandas as pd
import pytest

from wattsieve.readings.options import ReadOptions
from wattsieve.readings.sources import read_recording


@pytest.fixture
def read(tmp_path):
    """Read one home from files given as text, as tables, or as (name, either) pairs."""

    def read(*contents, **options):
        paths = []
        for number, content in enumerate(contents):
            name, body = content if isinstance(content, tuple) else (f"file{number}.csv", content)
            paths.append(tmp_path / name)
            body = body.to_csv(index=False) if isinstance(body, pd.DataFrame) else body
            paths[-1].write_bytes(body if isinstance(body, bytes) else body.encode())
        return read_recording(paths, ReadOptions(**options))

    return read
