"""Detects a "submeter" that is the whole home over again."""

import numpy as np

from wattsieve.readings.columns.headers import english_words
from wattsieve.readings.columns.roles import unknown_words
from wattsieve.readings.context import ReadContext
from wattsieve.readings.detection.samples import HomeSample
from wattsieve.readings.plans.plan import Role
from wattsieve.readings.series.grid import Grid
from wattsieve.readings.series.power_series import PowerSeries

_TOLERANCE = 0.02


def without_repeated_totals(group: list[PowerSeries], grid: Grid, context: ReadContext) -> list[PowerSeries]:
    """The series, less submeters with a header such as `used` that equal the home's use or its draw."""
    vague = [series for series in group if _names_nothing(series)]
    if not vague or "mains" not in (sample := HomeSample(group, grid, context)).home.channels:
        return group
    for series in vague:
        own = sample.of([series])
        totals = (sample.home.net_use, sample.home.mains)
        if any(np.nansum(np.abs(own - total)) < _TOLERANCE * np.nansum(np.abs(total) + 0 * own) for total in totals):
            context.draft.set_aside(series.column, "It is the whole home again.")
            group = [other for other in group if other is not series]
    return group


def _names_nothing(series: PowerSeries) -> bool:
    column = series.column
    return column.role == Role.SUBMETER and not (column.stated.role or unknown_words(english_words(column.header)))
