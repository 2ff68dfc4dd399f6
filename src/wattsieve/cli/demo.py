"""`wattsieve demo`."""

from pathlib import Path
from typing import Annotated

import typer

from wattsieve.cli.evaluate import print_scores
from wattsieve.cli.printing import progress_bars
from wattsieve.cli.report import print_findings


def demo(
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write into.")] = Path("wattsieve-demo"),
) -> None:
    """Try everything on a simulated household: train, split, score and report. Needs no download."""
    from wattsieve.report.demo import FILES, LATER_DAYS, TRAINING_DAYS, run_demo

    print("This household is simulated, and is easier to split than a real one.")
    print(f"Training on its first {TRAINING_DAYS} days, then splitting the next {LATER_DAYS}.\n", flush=True)
    with progress_bars():
        scores, report = run_demo(output)
    print_scores(scores)
    print()
    print_findings(report.figures)
    print()
    for name, content in FILES.items():
        print(f"Wrote {output / name}: {content}.")
