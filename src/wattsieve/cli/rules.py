"""`wattsieve rules`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wattsieve.core.messages import Message

if TYPE_CHECKING:
    from wattsieve.models.route import Route


def rules(
    model: Annotated[Path | None, typer.Argument(help="A trained model. Default: the shipped model.")] = None,
) -> None:
    """Print a model's fuzzy rules in words, with their fidelity."""
    from wattsieve.workflows.models import load

    loaded = load(model)
    print(
        f"Engine {loaded.engine.name}, {loaded.period_s} s, trained on {' to '.join(loaded.span)}, seed {loaded.seed}."
    )
    main = next(route for route in loaded.routes if route.engine is loaded.engine)
    _print_route(main)
    for route in loaded.routes:
        if route is not main and route.engine.deciding_rules() not in ({}, main.engine.deciding_rules()):
            print(f"\n{Message('rules_of_another_engine', **vars(route.engine.periods_))}")
            _print_route(route)


def _print_route(route: "Route") -> None:
    engine, explainers = route.engine, route.engine.explainers()
    for heading, sentences in engine.rules().items():
        print(f"\n{heading}", *(f"  {sentence}" for sentence in sentences), sep="\n")
    if engine.rules() != engine.deciding_rules():
        print(f"\n{Message('naming_rules_are_summaries')}")
    if engine.can_adapt:
        print("\nIt has yet to adapt to a home, so only a split gives verdicts.")
        return
    for words in dict.fromkeys(one.words for one in explainers.values()):
        print(f"\n{words}")
    print()
    if any(one.fire for one in explainers.values()):
        print("Fidelity is the F1 of the rules alone against the engine's on and off, on days they were not fitted to.")
    for name, check in route.checks.items():
        fidelity = "not measured" if check.fidelity is None else f"{check.fidelity:.2f}"
        print(f"  {name}: {f'fidelity {fidelity}, ' if explainers[name].fire else ''}verdict {check.verdict}")
