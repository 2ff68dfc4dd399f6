"""The command that teaches a model the marks that were made on the page."""

import os
import shlex
from dataclasses import asdict, replace

from wattsieve.core.messages import as_flag
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.sources import Source


def train_command(source: Source, reading: ReadOptions, zone: str) -> str:
    """A shell command that reads `source` as the report did. A table in memory is named `readings.csv`."""
    given = source if isinstance(source, list | tuple) else [source]
    files = [os.fspath(path) for path in given if isinstance(path, str | os.PathLike)]
    if not files:
        files, reading = ["readings.csv"], replace(reading, zone=zone)
    words = ["wattsieve", "train", *(f"./{file}" if file.startswith("-") else file for file in files)]
    # A list of appliances would leave out any new one that is marked on the page.
    for name, value in asdict(replace(reading, appliances=None, weather=None)).items():
        if value is not None:
            words += [as_flag(name), ",".join(value) if isinstance(value, list | tuple) else str(value)]
    return shlex.join([*words, "--labels", "intervals.csv", "-o", "marked.model"])
