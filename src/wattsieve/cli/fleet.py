"""`wattsieve fleet`."""

import logging
from pathlib import Path
from typing import Annotated, Any

import typer

from wattsieve.cli.options import AsJson, Coordinates, with_reading_options
from wattsieve.cli.printing import print_json, print_notes, print_table, progress_bars
from wattsieve.cli.terminal import visible
from wattsieve.core.errors import import_extra
from wattsieve.core.messages import Message
from wattsieve.readings.options import ReadOptions


def _or_more(bill: dict[str, Any]) -> str:
    return " or more" if bill["may_cost_more"] else ""


def _print_totals(figures: dict[str, Any]) -> None:
    from wattsieve.report.formatting import money
    from wattsieve.services.fleet.page import hour_text, leading_basis, load_text

    def row(name: str, part: dict[str, Any]) -> list[str]:
        trust = ", ".join(f"{homes} {verdict}" for verdict, homes in part["verdicts"].items())
        return [name, f"{part['kwh']:.2f}", f"{part['unreliable_kwh']:.2f}", trust]

    rows = [row(name, part) for name, part in figures["appliances"].items()]
    print_table(["appliance", "kWh", "of which unreliable", "homes by verdict"], rows)
    if (solar := figures["loads"].get("solar")) and (kwh := figures["solar"])["kwh"]:
        print(
            f"Solar: {kwh['kwh']:.2f} kWh, of which {kwh['unreliable_kwh']:.2f} unreliable. "
            f"Homes with it: {solar['yes'] + solar['unreliable']}."
        )
    if peak := figures["peaks"][leading_basis(figures)]:
        kind = "Coincident peak" if "start" in peak else "Peak of an average day"
        print(f"{kind}: {load_text(peak['kw'])} from {hour_text(peak)}. Homes in it: {peak['homes']}.")
        print(f"With the flexible loads steered together: {load_text(peak['lowest_kw'])} at best.")
        if after := peak["shifted"]:
            print(f"After the tariff's advice: {load_text(after['kw'])} from {hour_text(after)}.")
    if (costs := figures["costs"]) and costs["homes"]:
        cost, saving = (money(costs[key], costs["currency"]) for key in ("cost", "shifting_saving"))
        cost = f"{'about ' if costs['is_estimated'] else ''}{cost}{_or_more(costs)}"
        print(visible(f"Cost: {cost}, and shifting would save {saving}. Homes: {costs['homes']}."))
        if costs["with_notes"]:
            print(f"Homes whose bills assume something, which their cost_notes name: {costs['with_notes']}.")
        if costs["tariffs"]:
            cells = [[t["name"], f"{t['cost']:.2f}{_or_more(t)}", str(t["cheapest_for"])] for t in costs["tariffs"]]
            print_table(["tariff", f"cost (homes: {costs['compared']})", "cheapest for"], cells)


@with_reading_options
def fleet(
    folder: Annotated[str, typer.Argument(metavar="FOLDER", help="A file or a folder for each home. May be a URL.")],
    output: Annotated[str, typer.Option("--output", "-o", help="The folder for the results. May be a URL.")],
    reading: ReadOptions,
    model: Annotated[str | None, typer.Option(help="A trained model. Default: the shipped model.")] = None,
    scheduler: Annotated[str | None, typer.Option(help="A Dask scheduler's address. Default: this machine.")] = None,
    workers: Annotated[int | None, typer.Option(min=1, help="Local worker processes. Default: one a core.")] = None,
    tariff: Annotated[
        list[Path] | None, typer.Option(help="A tariff, as for report. May be repeated: the first is the one in use.")
    ] = None,
    location: Coordinates = None,
    as_json: AsJson = False,
) -> None:
    """Split many homes on a Dask cluster. Exits 1 if any home failed."""
    import_extra("distributed", "fleet")
    from wattsieve.services.fleet.layout import PAGE, SUMMARY
    from wattsieve.services.fleet.run import run_fleet

    # Dask logs tracebacks for failures that are reported here in words.
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    with progress_bars():
        result = run_fleet(folder, output, model, reading, scheduler, workers, location, tariff or ())
    print_notes(Message("entry_not_a_home", entry=entry, kind=kind) for entry, kind in result.passed_over.items())
    print_notes(Message("home_failed", home=home, why=cause) for home, cause in result.causes.items())
    print_notes(Message("home_unpriced", home=home, why=cause) for home, cause in result.cost_causes.items())
    figures = result.figures
    if as_json:
        print_json(figures)
    else:
        _print_totals(figures)
        repriced = f" ({result.repriced} priced anew)" * bool(result.repriced)
        counts = f"{result.split} split, {result.skipped} already finished{repriced}, {result.failed} failed"
        print(f"Homes: {counts}. See {SUMMARY} and {PAGE}.")
    raise typer.Exit(1 if result.failed else 0)
