"""`wattsieve rules`."""

from pathlib import Path
from typing import Annotated

import typer


def rules(
    model: Annotated[Path | None, typer.Argument(help="A trained model. Default: the shipped model.")] = None,
) -> None:
    """Print a model's fuzzy rules in words, with their fidelity."""
    from wattsieve.workflows.models import load

    loaded = load(model)
    print(
        f"Engine {loaded.engine.name}, {loaded.period_s} s, trained on {' to '.join(loaded.span)}, seed {loaded.seed}."
    )
    for heading, sentences in loaded.rules().items():
        print(f"\n{heading}", *(f"  {sentence}" for sentence in sentences), sep="\n")
    if loaded.engine.can_adapt:
        print("\nIt has yet to adapt to a home, so only a split gives verdicts.")
        return
    for words in dict.fromkeys(one.words for one in loaded.engine.explainers().values()):
        print(f"\n{words}")
    print(
        "\nFidelity is the F1 of the rules alone against the engine's on and off, on days that they were not fitted to."
    )
    for name, check in loaded.checks.items():
        fidelity = "not measured" if check.fidelity is None else f"{check.fidelity:.2f}"
        print(f"  {name}: fidelity {fidelity}, verdict {check.verdict}")
