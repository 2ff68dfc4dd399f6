"""`wattsieve benchmark`."""

import json
import logging
from pathlib import Path
from typing import Annotated

import typer

from wattsieve.cli.options import AsJson
from wattsieve.cli.printing import print_json, print_notes, print_table, progress_bars


def benchmark(
    spec: Annotated[Path, typer.Argument(metavar="SPEC.toml", help="The homes, spans, periods, seeds and methods.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The folder for the results. Default: SPEC-results.")
    ] = None,
    data: Annotated[
        Path | None, typer.Option(help="The folder that {data} stands for in the spec. Default: WATTSIEVE_DATA.")
    ] = None,
    homes: Annotated[str | None, typer.Option(help="Score only these homes, separated by commas.")] = None,
    methods: Annotated[str | None, typer.Option(help="Run only these methods, separated by commas.")] = None,
    scheduler: Annotated[str | None, typer.Option(help="A Dask scheduler's address. Default: this process.")] = None,
    run_code: Annotated[
        bool, typer.Option("--run-code", help="Import the classes that the spec names, which runs their code.")
    ] = False,
    fresh: Annotated[bool, typer.Option("--fresh", help="Run finished cells again.")] = False,
    as_json: AsJson = False,
) -> None:
    """Score methods on homes with submeters, beside always-zero. It resumes, and exits 1 if any cell failed."""
    from wattsieve.services.benchmark import run
    from wattsieve.services.benchmark.tables import SCORES

    folder = output or Path(f"{spec.stem}-results")
    # Dask logs tracebacks for failures that are reported here in words.
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    with progress_bars():
        result = run.benchmark(
            spec, folder, data=data, homes=homes, methods=methods, scheduler=scheduler, run_code=run_code, fresh=fresh
        )
    print_notes(result.notes)
    if as_json:
        print_json(
            {
                "tables": {key: table.to_json() for key, table in result.tables.items()},
                "scores": json.loads(result.scores.to_json(orient="records", double_precision=15)),
                "cells": {"ran": result.ran, "reused": result.reused, "failed": len(result.failures)},
                "files": list(map(str, result.files)),
                "notes": [*result.legend, *result.notes],
            }
        )
    else:
        for table in map(result.tables.__getitem__, SCORES):
            print_table(table.header, table.text(), title=table.title)
            print()
        counts = f"{result.ran} run, {result.reused} already finished, {len(result.failures)} failed"
        print(*result.legend, f"Cells: {counts}. See {folder / 'tables.md'}.", sep="\n")
    raise typer.Exit(1 if result.failures else 0)
