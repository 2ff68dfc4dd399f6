"""`wattsieve discover`."""

from pathlib import Path
from typing import Annotated

import typer

from wattsieve.cli.options import Files, with_reading_options
from wattsieve.cli.printing import print_loads, print_notes, print_table, progress_bars
from wattsieve.core.messages import Message
from wattsieve.core.outputs import refuse_overwriting
from wattsieve.readings.options import ReadOptions


@with_reading_options
def discover(
    files: Files,
    output: Annotated[Path, typer.Option("--output", "-o", help="Where to write the intervals, as CSV.")],
    reading: ReadOptions,
) -> None:
    """Find recurring loads with no labels, and write intervals to rename and train on."""
    from wattsieve.appliances.usage_words import in_owners_words
    from wattsieve.engines.found.search import LARGE_WATTS, LEAST_RUNS
    from wattsieve.readings.containers.listing import files_read
    from wattsieve.readings.sources import read_recording
    from wattsieve.training.labels.intervals import write_intervals
    from wattsieve.workflows.discovery import describe_loads

    refuse_overwriting(output, files_read(files, reading))
    with progress_bars():
        home = read_recording(files, reading)
        findings = describe_loads(home)
        write_intervals((interval for one in findings for interval in one.intervals), home.zone, output)
    print_notes(home.notes)
    if not findings:
        print(Message("no_loads_found", watts=LARGE_WATTS, runs=LEAST_RUNS))
        return
    print_table(
        ["guess", "W", "minutes", "runs", f"usual hours ({home.zone})", "kWh"],
        [
            [f.name, f"{f.watts:.0f}", f"{f.minutes:.0f}", str(len(f.intervals)), f.hours, f"{f.kwh:.1f}"]
            for f in findings
        ],
    )
    print_loads((f.column, in_owners_words(f.description), f.description.rule) for f in findings if f.description)
    print(Message("load_names_are_guesses", path=str(output)))
