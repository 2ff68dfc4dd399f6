"""`wattsieve fleet`."""

import logging
from typing import Annotated

import typer

from wattsieve.cli.options import AsJson, Coordinates, with_reading_options
from wattsieve.cli.printing import print_json, print_notes, print_table, progress_bars
from wattsieve.core.errors import import_extra
from wattsieve.core.messages import Message
from wattsieve.readings.options import ReadOptions


@with_reading_options
def fleet(
    folder: Annotated[str, typer.Argument(metavar="FOLDER", help="A file or a folder for each home. May be a URL.")],
    output: Annotated[str, typer.Option("--output", "-o", help="The folder for the results. May be a URL.")],
    reading: ReadOptions,
    model: Annotated[str | None, typer.Option(help="A trained model. Default: the shipped model.")] = None,
    scheduler: Annotated[str | None, typer.Option(help="A Dask scheduler's address. Default: this machine.")] = None,
    workers: Annotated[int | None, typer.Option(min=1, help="Local worker processes. Default: one a core.")] = None,
    location: Coordinates = None,
    as_json: AsJson = False,
) -> None:
    """Split many homes on a Dask cluster. Exits 1 if any home failed."""
    import_extra("distributed", "fleet")
    from wattsieve.services.fleet.layout import SUMMARY
    from wattsieve.services.fleet.run import run_fleet

    # Dask logs tracebacks for failures that are reported here in words.
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    with progress_bars():
        result = run_fleet(folder, output, model, reading, scheduler, workers, location)
    print_notes(Message("entry_not_a_home", entry=entry, kind=kind) for entry, kind in result.passed_over.items())
    print_notes(Message("home_failed", home=home, why=cause) for home, cause in result.causes.items())
    counts = {"split": result.split, "skipped": result.skipped, "failed": result.failed}
    kwh = {name: float(by_hour.sum()) for name, by_hour in result.load.kwh.items()}
    verdicts = result.load.verdicts
    if as_json:
        print_json({**counts, "appliances": {n: {"kwh": kwh[n], "verdicts": dict(verdicts[n])} for n in kwh}})
    else:
        trust = {name: ", ".join(f"{homes} {verdict}" for verdict, homes in verdicts[name].items()) for name in kwh}
        print_table(["appliance", "kWh", "homes by verdict"], [[n, f"{kwh[n]:.2f}", trust[n]] for n in kwh])
        print("Homes: {split} split, {skipped} already finished, {failed} failed.".format(**counts), f"See {SUMMARY}.")
    raise typer.Exit(1 if result.failed else 0)
