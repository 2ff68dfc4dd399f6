"""`wattsieve train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wattsieve.cli.options import Files, with_reading_options
from wattsieve.cli.printing import print_notes, print_table, progress_bars, shown
from wattsieve.core.outputs import refuse_overwriting
from wattsieve.readings.options import ReadOptions

if TYPE_CHECKING:
    from wattsieve.models.model import Model


def print_checks(model: "Model") -> None:
    """Print each appliance's verdict and errors on the readings held back from training."""
    print_table(
        ["appliance", "verdict", "MAE W", "zero's", "F1", "daily energy"],
        [
            [name, c.verdict, shown(c.mae, ".1f"), shown(c.mae_of_zero, ".1f"), shown(c.f1, ".2f"),
             shown(c.energy_error, ".0%")]
            for name, c in model.checks.items()
            if name not in model.engine.absent
        ],
        title="Expected error, from held-back readings",
    )  # fmt: skip


@with_reading_options
def train(
    files: Files,
    output: Annotated[Path, typer.Option("--output", "-o", help="Where to write the model.")],
    reading: ReadOptions,
    labels: Annotated[
        Path | None, typer.Option(metavar="INTERVALS.csv", help="Spans in which appliances ran: appliance,start,end.")
    ] = None,
    engine: Annotated[str, typer.Option(help="context, evolved or anfis.")] = "context",
    features: Annotated[str | None, typer.Option(help="For evolved and anfis: watts (default) or context.")] = None,
    homes: Annotated[bool, typer.Option("--homes", help="Take each file or folder as a separate home.")] = False,
    mains_only: Annotated[bool, typer.Option("--mains-only", help="Ignore reactive power and phases.")] = False,
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1, help="The same seed gives the same model.")] = 0,
    effort: Annotated[float, typer.Option(help="Scale the default engine's training time.")] = 1.0,
    prior: Annotated[
        bool | None,
        typer.Option(
            "--prior/--no-prior",
            help="Also learn from what the shipped network says: slower, and more accurate. "
            "The default for submeters that are read every 20 s or slower.",
        ),
    ] = None,
) -> None:
    """Learn a home's appliances from a stretch with submeters, on/off sensors or marked intervals."""
    from wattsieve.readings.containers.listing import files_read
    from wattsieve.readings.sources import read_recording
    from wattsieve.workflows import training

    sources = [[file] for file in files] if homes else [files]
    refuse_overwriting(output, [*(file for home in sources for file in files_read(home, reading)), labels])
    with progress_bars():
        recordings = [read_recording(home, reading) for home in sources]
        model = training.train(
            recordings,
            labels=labels,
            # With no marks, reading has already chosen the submeters.
            appliances=reading.appliances if labels else None,
            date_order=reading.date_order,
            homes=True,
            engine=engine,
            features=features,
            mains_only=mains_only,
            seed=seed,
            effort=effort,
            prior=prior,
        )
        model.save(output)
    print_notes([*(note for recording in recordings for note in recording.notes), *model.notes])
    print_checks(model)
