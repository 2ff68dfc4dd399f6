"""`wattsieve report`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from wattsieve.cli.options import AsJson, Coordinates, Files, NewNames, with_reading_options
from wattsieve.cli.printing import (
    print_guesses,
    print_json,
    print_loads,
    print_notes,
    print_reasons,
    print_table,
    progress_bars,
)
from wattsieve.cli.terminal import visible
from wattsieve.core.errors import InputError
from wattsieve.core.outputs import refuse_overwriting
from wattsieve.readings.options import ReadOptions


def print_findings(figures: dict[str, Any]) -> None:
    """Print a line for each finding in a report's `figures`."""
    for finding in figures["findings"]:
        print(visible(f"- {finding['headline']}. {finding['detail']}"))


def print_changes(figures: dict[str, Any]) -> None:
    """Print the changes, habits and months in a report's `figures` that are not among its findings."""
    from wattsieve.report.change_words import ChangeWords

    words, found = ChangeWords(figures), {finding["headline"] for finding in figures["findings"]}
    months = [*filter(None, [words.dearest]), *((one["headline"], one["detail"]) for one in words.latest)]
    said = [*words.lasting, *words.habits, *months]
    if lines := [f"- {headline}. {detail}" for headline, detail in said if headline not in found]:
        print("", "Over time:", *map(visible, lines), sep="\n")


def print_actions(figures: dict[str, Any]) -> None:
    """Print what solar and a battery did, and the actions, as far as a report's findings have not said so."""
    from wattsieve.report.own_supply import supply_sentences

    found = {finding["headline"] for finding in figures["findings"]}
    actions = [f"- {a['headline']}. {a['detail']}" for a in figures["actions"] if a["headline"] not in found]
    is_solar_told = any(finding["section"] == "solar" for finding in figures["findings"])
    for lines in (supply_sentences(figures)[is_solar_told:], actions and ["What else to do:", *actions]):
        if lines:
            print("", *map(visible, lines), sep="\n")


def _print_example(name: str | None) -> None:
    if name is not None:
        from wattsieve.insights.tariffs.example_tariffs import example_tariff

        # Bytes, because TOML is UTF-8 whatever the terminal uses.
        typer.echo(example_tariff(name).encode(), nl=False)
        raise typer.Exit


def print_parts(figures: dict[str, Any]) -> None:
    """Print the energy, cost and verdict of each part in a report's `figures`, then the totals and caveats."""
    from wattsieve.core.recording import SolarEstimate
    from wattsieve.report.overview import caveats, part_rows

    cells, parts = part_rows(figures, currency=""), figures["appliances"]
    # Plain digits and minus signs, for scripts that read the table.
    cells = [[name, *(n.replace(",", "").replace("−", "-") for n in numbers), word] for name, *numbers, word in cells]
    filled = [column for column in zip(["", "kWh", "cost", "verdict"], *cells, strict=True) if any(column[1:])]
    header, *body = zip(*filled, strict=True)
    print_table(header, body)
    if figures["solar_estimate"]:
        print(SolarEstimate(**figures["solar_estimate"]).in_words)
    print_loads((name, part["description"], None) for name, part in parts.items() if part["description"])
    print_reasons(
        {name: part["verdict"] for name, part in parts.items()},
        {name: part["reason"] for name, part in parts.items() if part["reason"]},
    )
    print_guesses(name for name, part in parts.items() if part["name_is_guess"])
    for words in caveats(figures):
        print(visible(words))


def print_tariffs(figures: dict[str, Any]) -> None:
    """Print the ranking of tariffs in a report's `figures`, if there are several."""
    from wattsieve.report.comparison import comparison

    if table := comparison(figures):
        print()
        print_table(table["header"], table["rows"])
        for line in (table["words"], *table["notes"]):
            print(visible(line))


@with_reading_options
def report(
    files: Files,
    output: Annotated[Path, typer.Option("--output", "-o", help="Where to write the page: .html.")],
    reading: ReadOptions,
    model: Annotated[
        Path | None, typer.Option(help="A trained model. Default: the file's submeters, or else the shipped model.")
    ] = None,
    tariff: Annotated[
        list[Path] | None,
        typer.Option(
            help="A TOML tariff, a table of prices or an OpenEI rate. Repeat it to rank others against the first."
        ),
    ] = None,
    activations: Annotated[Path | None, typer.Option(help="Also write every run of every appliance as CSV.")] = None,
    daily: Annotated[Path | None, typer.Option(help="Also write daily totals as CSV.")] = None,
    names: NewNames = None,
    location: Coordinates = None,
    as_json: AsJson = False,
    example_tariff: Annotated[
        str | None,
        typer.Option(
            callback=_print_example, is_eager=True, help="Print a tariff to edit, night, seasonal or tiered, and exit."
        ),
    ] = None,
) -> None:
    """Write a page on where the energy and money went, what to move, and what looks faulty."""
    from wattsieve.readings.containers.listing import files_read
    from wattsieve.report.build import make_report

    outputs = [path for path in (output, activations, daily) if path]
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise InputError("outputs_share_file", outputs[-1])
    for path in outputs:
        refuse_overwriting(path, [*files_read(files, reading), model, *(tariff or [])])
    if output.suffix.lower() not in (".html", ".htm"):
        raise InputError("report_not_html", output)
    with progress_bars():
        result = make_report(files, model, tariff, names=names, location=location, **asdict(reading))
        # A tariff may name tables of prices, which are inputs too.
        for path in outputs:
            refuse_overwriting(path, result.inputs)
        result.write_page(output)
        if activations:
            result.write_activations(activations)
        if daily:
            result.write_daily(daily)
    print_notes(result.figures["notes"])
    if as_json:
        print_json(result.figures)
        return
    print_parts(result.figures)
    print_tariffs(result.figures)
    print()
    print_findings(result.figures)
    print_changes(result.figures)
    print_actions(result.figures)
    print(f"\nWrote {output}. Open it in a browser.")
