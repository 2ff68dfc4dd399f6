"""`wattsieve disaggregate`."""

from pathlib import Path
from typing import Annotated

import typer

from wattsieve.cli.options import Coordinates, Files, ModelPath, NewNames, with_reading_options
from wattsieve.cli.printing import print_guesses, print_loads, print_notes, print_reasons, print_table, progress_bars
from wattsieve.core.outputs import refuse_overwriting
from wattsieve.readings.options import ReadOptions


@with_reading_options
def disaggregate(
    files: Files,
    output: Annotated[Path, typer.Option("--output", "-o", help="Where to write the split: .csv or .parquet.")],
    reading: ReadOptions,
    model: ModelPath = None,
    names: NewNames = None,
    location: Coordinates = None,
) -> None:
    """Split a mains reading into watts per appliance."""
    from wattsieve.readings.containers.listing import files_read
    from wattsieve.readings.sources import read_recording
    from wattsieve.readings.writing import check_output_suffix
    from wattsieve.workflows.models import load
    from wattsieve.workflows.splitting import write_split

    check_output_suffix(output)
    refuse_overwriting(output, [*files_read(files, reading), model])
    with progress_bars():
        loaded = load(model)
        recording = read_recording(files, reading)
        split = loaded.split(recording, reading.appliances, names, location)
        kwh = write_split(split, output)
    print_notes([*split.readings.notes, *split.notes])
    verdicts = split.verdicts
    print_table(["appliance", "kWh", "verdict"], [[n, f"{kwh[n]:.2f}", verdicts.get(n, "")] for n in kwh])
    if solar := split.readings.solar_estimate:
        print(solar.in_words)
    print_loads((name, words, None) for name, words in split.loads.items())
    print_reasons(verdicts, {name: reason for name, reason in split.reasons.items() if name in kwh})
    print_guesses(split.guessed)
