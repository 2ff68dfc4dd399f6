"""Arithmetic on kWh by part, where a part that is missing has none."""

from collections.abc import Mapping

Totals = dict[str, float]


def plus(kwh: Mapping[str, float], more: Mapping[str, float]) -> Totals:
    """The sum, for every part in either."""
    return {name: kwh.get(name, 0.0) + more.get(name, 0.0) for name in [*kwh, *more]}


def minus(kwh: Mapping[str, float], less: Mapping[str, float]) -> Totals:
    """The difference, for every part in either."""
    return plus(kwh, {name: -value for name, value in less.items()})
