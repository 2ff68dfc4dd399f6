"""Detects what "consumption" and "production" mean in a file: use and solar, or import and export."""

import numpy as np

from wattsieve.core.arrays import Floats
from wattsieve.core.messages import Message
from wattsieve.readings.columns.headers import GENERIC, MAINS_ROLES, PLANNED, PREFERRED, Column
from wattsieve.readings.columns.units import IDLE_W
from wattsieve.readings.context import ReadContext
from wattsieve.readings.plans.plan import Role
from wattsieve.readings.series.channels import ChannelBuilder
from wattsieve.readings.series.grid import Grid
from wattsieve.readings.series.mains import DUSK_W, export_flow, is_signed, solar_flow
from wattsieve.readings.series.power_series import Meter, PowerSeries, meters_of, replanned


def with_flows(group: list[PowerSeries], grid: Grid, context: ReadContext) -> list[PowerSeries]:
    """The series, with each meter that is named as consumption settled as use, import or grid."""
    draws, solars, exports = (meters_of(group, roles) for roles in (MAINS_ROLES, [Role.SOLAR], [Role.EXPORT]))
    doubtful = [meter for meter in draws if meter[0].column.role == Role.USE and not meter[0].column.stated.role]
    if not (doubtful and (solars or exports)):
        # With nothing beside it, the two are the same. Another month may have more to go by.
        unnamed = [series for meter in doubtful for series in meter if series.column.rank < PLANNED]
        return replanned(group, unnamed, unproven=frozenset({"role"}))
    builder = ChannelBuilder(grid, context.scratch())
    generated = solar_flow(builder, solars)[0] if solars else None
    exported = export_flow(builder, exports).watts if exports else None
    for meter in doubtful:
        drawn = builder.summed(meter, "mains")[0]
        may_be_export = exported is None and meter is draws[0] and _is_open(solars[0][0].column)
        if generated is not None and may_be_export and _stops_during_production(drawn, generated):
            context.notes.append(Message("production_is_export"))
            group = replanned(group, [series for solar in solars for series in solar], role=Role.EXPORT)
            exported, generated = generated, None
        group = replanned(group, meter, role=_role(meter, drawn, generated, exported))
    return group


def _is_open(solar: Column) -> bool:
    return solar.rank < PREFERRED and not solar.stated.role


def _role(meter: Meter, drawn: Floats, generated: Floats | None, exported: Floats | None) -> Role:
    if is_signed(drawn):
        return Role.GRID
    is_use = generated is not None and (meter[0].column.rank > GENERIC or _continues_during_export(drawn, exported))
    return Role.USE if is_use else Role.IMPORT


def _continues_during_export(draw: Floats, exported: Floats | None) -> bool:
    """Whether "consumption" is the home's use, which goes on while it exports, and not import, which stops."""
    return exported is None or not (exported > IDLE_W).any() or (draw[exported > IDLE_W] > IDLE_W).mean() > 0.9


def _stops_during_production(draw: Floats, produced: Floats) -> bool:
    """Whether the draw often falls to nothing while there is production, as a home's own use never does."""
    during = draw[(produced > DUSK_W) & ~np.isnan(draw)]
    return not is_signed(draw) and len(during) > 0 and bool(np.mean(during <= IDLE_W) > 0.2)
