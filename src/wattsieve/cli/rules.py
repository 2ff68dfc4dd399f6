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
    print("\nFidelity is the F1 of the rules alone against the engine's final on and off, on held-back readings.")
    for name, verdict in loaded.verdicts.items():
        fidelity = loaded.checks[name].fidelity if name in loaded.checks else None
        print(
            f"  {name}: fidelity {'not measured' if fidelity is None else format(fidelity, '.2f')}, verdict {verdict}"
        )
