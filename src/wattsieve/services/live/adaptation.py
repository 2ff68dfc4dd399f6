"""Adapt to the kept readings and split them again, as `disaggregate` would. It touches no state, so any thread can."""

import math
from dataclasses import dataclass, field

from wattsieve.core.arrays import Doubles
from wattsieve.core.recording import DAY_S
from wattsieve.core.threads import limit_threads
from wattsieve.models.diagnostics import DailyDiagnostics
from wattsieve.models.model import Model
from wattsieve.services.live.grid import kwh_between, on_grid
from wattsieve.services.live.totals import Totals, plus

KEPT_S, KEPT_READINGS = 62 * DAY_S, 2_000_000
_BLOCK_S = 7 * DAY_S


@dataclass(frozen=True)
class History:
    """The kept readings. Their energy from Unix time `open_from_s` can be split again, and is settled to `until_s`."""

    times_s: Doubles
    watts: Doubles
    open_from_s: float
    until_s: float

    @property
    def stays_open_from_s(self) -> float:
        """The time before which energy becomes final at this adaptation, so that the history stays bounded."""
        too_many_s = self.times_s[-KEPT_READINGS] if len(self.times_s) > KEPT_READINGS else 0
        return max(self.open_from_s, min(float(max(self.times_s[-1] - KEPT_S, too_many_s)), self.until_s))


@dataclass
class Adaptation:
    """An adapted `model`, and its kWh by column in a history: `final`, then `settled` but still open, then `unsettled`.

    `seen` is what the verdicts rest on, up to the end of the settled part.
    """

    model: Model
    final: Totals = field(default_factory=dict)
    settled: Totals = field(default_factory=dict)
    unsettled: Totals = field(default_factory=dict)
    seen: DailyDiagnostics = field(default_factory=DailyDiagnostics)


def adapt_to(model: Model, history: History) -> Adaptation:
    """Adapt `model` to `history`, and split that. Raises `InputError` for readings that `disaggregate` would refuse."""
    with limit_threads(1):
        recording = on_grid(history.times_s, history.watts)
        result = Adaptation(model.adapted(recording))
        route, size = result.model.route_for(recording.period_s), _BLOCK_S // recording.period_s
        cut_s = history.stays_open_from_s
        for part in recording.segments():
            for first in range(0, len(part), size):
                rows = route.split_rows(part, first, first + size)
                result.final = plus(result.final, kwh_between(rows.watts, history.open_from_s, cut_s))
                result.settled = plus(result.settled, kwh_between(rows.watts, cut_s, history.until_s))
                result.unsettled = plus(result.unsettled, kwh_between(rows.watts, history.until_s, math.inf))
                result.seen += rows.diagnostics(end_s=history.until_s)
        return result
