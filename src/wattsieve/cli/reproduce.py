"""`wattsieve reproduce`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from wattsieve.cli.options import AsJson, with_reading_options
from wattsieve.cli.printing import print_json, print_notes, print_table, progress_bars
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.outputs import refuse_overwriting
from wattsieve.readings.options import ReadOptions


class Paper(StrEnum):
    """The papers whose experiments can be rerun."""

    EVOLVED = "evolved"
    ANFIS = "anfis"


@with_reading_options
def reproduce(
    paper: Annotated[Paper, typer.Argument(help="Whose experiment to run.")],
    data: Annotated[Path, typer.Argument(help="A file with mains and appliance columns, or a UK-DALE house folder.")],
    reading: ReadOptions,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The folder for the plots. Default: PAPER-plots.")
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, help="How many seeds to average over.")] = 5,
    signatures: Annotated[
        Path | None, typer.Option(help="For anfis: single appliances' traces, to add a semi-synthetic run.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Rerun a paper's experiment, and print its published figures beside ours."""
    from wattsieve.engines.periods import SINGLE_RUNS
    from wattsieve.readings.containers.listing import files_read
    from wattsieve.readings.own_outputs import require_measured
    from wattsieve.readings.sources import read_recording

    folder = output or Path(f"{paper}-plots")
    if folder.is_file():
        raise InputError("plots_folder_is_file", folder)
    if signatures and paper is Paper.EVOLVED:
        raise InputError("signatures_unused", signatures)
    inputs = [*files_read(data, reading), signatures]
    for plot in folder.glob("*.png"):
        refuse_overwriting(plot, inputs)
    with progress_bars():
        recording = require_measured(read_recording(data, reading))
        SINGLE_RUNS.require(recording)
        if not recording.appliances:
            raise InputError("nothing_to_compare", data)
        if paper is Paper.EVOLVED:
            from wattsieve.scoring.papers.evolved import reproduce_evolved

            result = reproduce_evolved(recording, seeds)
        else:
            from wattsieve.scoring.papers.anfis import reproduce_anfis

            result = reproduce_anfis(recording, seeds, signatures)
        plots = result.save_plots(folder)
    notes = [*recording.notes, *result.notes, Message("spread_and_plots", folder=str(folder))]
    if as_json:
        tables = {key: table.to_json() for key, table in result.tables.items()}
        print_json({"paper": paper, "seeds": seeds, "tables": tables, "plots": list(map(str, plots)), "notes": notes})
        return
    for table in result.tables.values():
        print_table(table.header, table.text(), title=table.title)
        print()
    print_notes(notes)
