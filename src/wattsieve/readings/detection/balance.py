"""Settles the signs of the grid and a battery, and which meter is the home's use, by use = grid + solar + battery."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from wattsieve.core.arrays import Bools, Floats
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.recording import DAY_S
from wattsieve.readings.columns.headers import GENERIC, MAINS_ROLES, USER_NAMED
from wattsieve.readings.columns.units import IDLE_W
from wattsieve.readings.context import ReadContext
from wattsieve.readings.detection.answers import plan_line, planned_as
from wattsieve.readings.detection.meters import choose_meters
from wattsieve.readings.detection.samples import HomeSample, thinned
from wattsieve.readings.detection.signs import may_be_reversed_use
from wattsieve.readings.plans.plan import BATTERY_ROLES, Role
from wattsieve.readings.series.channels import listed_headers
from wattsieve.readings.series.flow_ends import with_flow_ends
from wattsieve.readings.series.grid import Grid
from wattsieve.readings.series.mains import is_signed
from wattsieve.readings.series.power_series import Meter, PowerSeries, is_ever_nonzero, meters_of, replanned, span_of
from wattsieve.readings.time.times import DAY_MS

# What losses in an inverter, and sensors that lag each other, may leave of the balance.
_TOLERANCE = 0.2
# The signs of the grid and the battery.
_Signs = tuple[int, int]


def with_balance(
    group: list[PowerSeries], uses: Sequence[PowerSeries], grid: Grid, context: ReadContext
) -> list[PowerSeries]:
    """The planned series, with the signs that add up. `uses` are all that were named as the home's use, even spares."""
    ends = with_flow_ends(group)
    draws, roles = meters_of(ends, MAINS_ROLES), {series.column.role for series in ends}
    if not draws:
        return group
    draw = draws[0]
    use = _use_beside(draw, uses, context)
    is_net = draw[0].column.role == Role.GRID and any(is_signed(thinned(series.watts)) for series in draw)
    if not roles & {Role.SOLAR, *BATTERY_ROLES} and not (use and (is_net or Role.EXPORT in roles)):
        return group
    stores = next(iter(meters_of(group, [Role.BATTERY])), [])
    # A battery may keep a home from ever importing, so that a reversed meter is never negative.
    is_net = is_net or (
        draw[0].column.role == Role.GRID and Role.EXPORT not in roles and bool(roles & {*BATTERY_ROLES})
    )
    may_turn = [is_net and _is_open(draw), bool(stores) and _is_open(stores)]
    if not (use or is_net or stores):
        return group
    others = [series for series in group if not _is_among(series, use)]
    balance = _Balance(HomeSample(others, grid, context), is_use=draw[0].column.role == Role.USE)
    choices = [(one, other) for one in (1, -1)[: 1 + may_turn[0]] for other in (1, -1)[: 1 + may_turn[1]]]
    if use and np.isnan(balance.sample.of(use) + balance.use((1, 1))).all():
        use = []
    meters = draw if is_net else [], stores
    if use:
        _require_fitting_signs(balance, (1, 1), meters, use, context)
    if use and (signs := _signs_by_use(balance, choices, use, draw, context)):
        last = max(meter[0].column.priority or 1 for meter in [draw, *meters_of(others, MAINS_ROLES)])
        group = others + [series.planned(priority=last + 1) for series in use]
    else:
        # If it is not the use and yet may fill gaps, then it agrees with the draw.
        group = replanned(group, [series for series in group if _is_among(series, use)], role=Role.IMPORT)
        start, end = span_of(draw)
        # Part of a day, or generation that is not recorded, may leave the grid's sign in doubt.
        is_plain = Role.SOLAR in roles and end - start >= DAY_MS and not may_be_reversed_use(draw)
        signs = balance.best([(one, other) for one, other in choices if one == 1 or is_plain])
        _require_fitting_signs(balance, signs, meters, [], context)
    for meter, sign in zip((draw, stores), signs, strict=True):
        if sign < 0:
            context.notes.append(Message("sign_by_balance", columns=listed_headers(meter)))
            group = [_turned(series) if _is_among(series, meter) else series for series in group]
    return group


def _require_fitting_signs(
    balance: "_Balance", signs: _Signs, meters: tuple[Meter, Meter], use: Meter, context: ReadContext
) -> None:
    """Stop if a sign in the user's plan makes the use negative or unlike its meter, and the other sign does not."""
    measured = balance.sample.of(use) if use else None

    def is_within(signs: _Signs, share: float) -> bool:
        total = balance.use(signs)
        error = balance.shortfall(signs) if measured is None else _mean(np.abs(total - measured)) / 2
        return error <= share * _mean(np.abs(total if measured is None else measured))

    if not (context.plans and balance.has_solar) or is_within(signs, _TOLERANCE / 2):
        return
    for turns in ((1, -1), (-1, 1), (-1, -1)):
        turned = [meter for meter, turn in zip(meters, turns, strict=True) if turn < 0]
        is_stated = all(turned) and not all(map(_is_open, turned))
        if is_stated and is_within((signs[0] * turns[0], signs[1] * turns[1]), _TOLERANCE / 10):
            wrong = [series for meter in turned if not _is_open(meter) for series in meter]
            line = plan_line({"column": series.column.label, "sign": -series.column.sign} for series in wrong)
            raise InputError("plan_contradicts_balance", context.source, columns=listed_headers(wrong), turned=line)


def _is_open(meter: Meter) -> bool:
    return not any(series.column.stated.sign for series in meter)


def _is_among(series: PowerSeries, meter: Meter) -> bool:
    return any(series.watts is each.watts for each in meter)


def _turned(series: PowerSeries) -> PowerSeries:
    return replace(series.planned(sign=-series.column.sign), watts=0 - series.watts)


def _use_beside(draw: Meter, uses: Sequence[PowerSeries], context: ReadContext) -> Meter:
    """The best meter of the home's use, if `draw` is the grid's."""
    spare = [series for series in uses if not _is_among(series, draw) and is_ever_nonzero(series)]
    if spare and draw[0].column.role != Role.USE and draw[0].column.rank != USER_NAMED:
        with suppress(InputError):
            return choose_meters(spare, [Role.USE], context)[0]
    return []


def _mean(watts: Floats) -> float:
    known = watts[~np.isnan(watts)]
    return float(known.mean()) if len(known) else 0.0


class _Balance:
    """A home's use under each choice of signs. `is_use` if its mains was worked out from a meter of the use."""

    def __init__(self, sample: HomeSample, is_use: bool) -> None:
        self.sample, self._is_use, channels = sample, is_use, sample.home.channels
        self.has_solar, self.has_battery = "solar" in channels, "battery" in channels
        self.mains = channels["mains"]
        self.solar, self.battery = (channels.get(name, np.zeros_like(self.mains)) for name in ("solar", "battery"))

    def use(self, signs: _Signs) -> Floats:
        return np.asarray(signs[0] * self.mains + self.solar + signs[1] * self.battery)

    def shortfall(self, signs: _Signs, rows: Bools | slice = slice(None)) -> float:
        return _mean(np.maximum(-self.use(signs)[rows], 0))

    def is_possible(self, signs: _Signs) -> bool:
        return self.shortfall(signs) <= 0.02 * _mean(np.abs(self.mains) + np.abs(self.battery))

    def best(self, choices: Sequence[_Signs]) -> _Signs:
        """The signs that fit best where no meter of the use stands beside the grid's."""
        if self._is_use and self.has_solar:
            # A battery charges from a surplus, and discharges into a need.
            need, given = (watts - _mean(watts) for watts in (self.mains + self.battery, self.battery))
            is_against = _mean(need * given) < -0.3 * np.sqrt(_mean(need**2) * _mean(given**2))
            return choices[-1] if is_against else choices[0]
        if self._is_use:
            # With no panels, there is nothing to export.
            return _least(choices, lambda signs: _mean(np.maximum((signs[1] - 1) * self.battery - self.mains, 0)))
        if possible := list(filter(self.is_possible, choices)):
            # With the wrong sign a meter's swings are doubled in the use, and with the right one they cancel.
            return _least(possible, lambda signs: _mean(np.abs(self.use(signs) - _mean(self.use(signs)))), margin=0.6)
        # Some generation is not recorded, so only the hours opposite those of export can tell.
        angles = np.exp(2j * np.pi * (self.sample.seconds % DAY_S) / DAY_S)
        is_dark = np.abs(np.angle(-angles * np.conj(angles[self.mains < -IDLE_W].sum()))) < np.pi / 2
        return _least([signs for signs in choices if signs[0] == 1], lambda signs: self.shortfall(signs, is_dark))


def _least(choices: Sequence[_Signs], error: Callable[[_Signs], float], margin: float = 0.5) -> _Signs:
    """The first choice, unless another's error is under `margin` times as large."""
    best = min(choices, key=error)
    return best if error(best) < margin * error(choices[0]) - 1 else choices[0]


def _signs_by_use(
    balance: _Balance, choices: Sequence[_Signs], meter: Meter, draw: Meter, context: ReadContext
) -> _Signs | None:
    """The signs that give this meter's watts, or None if it is not the home's use. Stops if it should be and is not."""
    use, column = balance.sample.of(meter), meter[0].column

    def error(signs: _Signs) -> float:
        excess = balance.use(signs) - use
        return _mean(np.abs(excess) if balance.has_solar else np.maximum(excess, 0))

    signs, slack = _least(choices, error), _TOLERANCE * (_mean(use) + _mean(balance.solar) / 2)
    if column.stated.role:
        return signs
    exporting = use[(signs[0] * balance.mains < -IDLE_W) & ~np.isnan(use)]
    if is_signed(use) or (len(exporting) and np.mean(exporting > IDLE_W) < 0.5):
        # It is the grid or the import again, under another name.
        return None
    # A battery that is not recorded shifts energy in time, and leaves the total.
    if error(signs) <= slack or (not balance.has_battery and abs(_mean(balance.use(signs) - use)) <= slack):
        return signs
    if column.rank == GENERIC or not balance.has_solar:
        return None
    raise InputError(
        "use_does_not_add_up",
        context.source,
        columns=listed_headers(meter),
        use_w=_mean(use),
        sum_w=_mean(balance.use(signs)),
        as_use=planned_as(meter, [series for series in draw if not series.column.stated.source], role="use"),
        left_out=planned_as(meter, role="ignored"),
    )
