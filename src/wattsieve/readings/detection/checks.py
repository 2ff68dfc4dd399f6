"""Checks a finished plan against physics, before it is used. A contradiction ends in one question."""

from collections.abc import Callable, Sequence

from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.readings.columns.headers import MAINS_ROLES
from wattsieve.readings.context import ReadContext
from wattsieve.readings.plans.plan import Role
from wattsieve.readings.series.channels import listed_headers
from wattsieve.readings.series.grid import Grid
from wattsieve.readings.series.power_series import PowerSeries, is_ever_nonzero, meters_of

# Takes a home's planned series and their grid, and gives its question, if any.
# It must not doubt what `column.stated` holds, unless that cannot be applied.
Check = Callable[[Sequence[PowerSeries], Grid, ReadContext], Message | None]


def _export_needs_a_source(group: Sequence[PowerSeries], grid: Grid, context: ReadContext) -> Message | None:
    """Use and export give the draw from the grid only if generation is known too."""
    draws, exports = meters_of(group, MAINS_ROLES), meters_of(group, [Role.EXPORT])
    if not (draws and exports) or draws[0][0].column.role != Role.USE or meters_of(group, [Role.SOLAR]):
        return None
    if not any(map(is_ever_nonzero, exports[0])):
        return None
    return Message("use_and_export_alone", context.source, columns=listed_headers(draws[0]))


CHECKS: tuple[Check, ...] = (_export_needs_a_source,)


def check_plan(group: Sequence[PowerSeries], grid: Grid, context: ReadContext) -> None:
    """Stop with the question of the first of `CHECKS` that fails."""
    for check in CHECKS:
        if question := check(group, grid, context):
            raise InputError(question)
