"""The result of splitting one home's readings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from functools import cached_property

import numpy as np
import pandas as pd

from wattsieve.appliances.names import ALWAYS_ON
from wattsieve.appliances.usage_words import in_owners_words
from wattsieve.core.arrays import Floats
from wattsieve.core.packed import packed
from wattsieve.core.recording import REMAINDER, USE_NOTE, Recording
from wattsieve.core.threads import tracked_stream
from wattsieve.models.checks import GOOD, OTHER_HOMES
from wattsieve.models.diagnostics import DailyDiagnostics
from wattsieve.models.route import Route
from wattsieve.models.verdicts import Judgement, allowing_for_solar, allowing_for_zeros, judge_all
from wattsieve.readings.summary import share_hidden_at_zero


class Split:
    """One home's watts by appliance, with verdicts for these readings and the model's `notes`.

    The work is done on first use. Read `blocks`, `watts` or `parts` before `verdicts`, and it is done only once.
    """

    def __init__(self, route: Route, readings: Recording, notes: Sequence[str] = ()) -> None:
        if readings.has_own_supply:
            readings = replace(readings, notes=(*readings.notes, USE_NOTE))
        self.route, self.readings, self.notes = route, readings, notes
        self.appliances = list(route.engine.appliances_)
        self._diagnostics: DailyDiagnostics | None = None

    @property
    def routes(self) -> list[Route]:
        """Those that split these readings, the finest first."""
        return [self.route]

    def blocks(self) -> Iterator[Recording]:
        """`watts` as consecutive blocks, so that a long split can be written without holding it."""
        engine = self.route.engine
        size = engine.block_rows * min(engine.periods_.averaging_factor(self.readings), 6)
        jobs = [(part, first, first + size) for part in self.readings.segments() for first in range(0, len(part), size)]
        total = DailyDiagnostics()

        def run(job: tuple[Recording, int, int]) -> tuple[Recording, DailyDiagnostics]:
            rows = self.route.split_rows(*job)
            return self._beside_solar(rows.watts, job[0]), rows.diagnostics()

        for block, seen in tracked_stream(run, jobs, "Splitting"):
            total += seen
            yield block
        self._diagnostics = total

    def _beside_solar(self, watts: Recording, readings: Recording) -> Recording:
        if not readings.solar_estimate:
            return watts
        channels = {**watts.channels, "solar": readings.between(watts.start_s, watts.end_s).channels["solar"]}
        return watts.with_channels({name: channels[name] for name in self.columns})

    @property
    def columns(self) -> list[str]:
        """`mains`, each appliance, `solar` if it was estimated, and `other`. `solar` is no part of the mains."""
        return ["mains", *self.appliances, *["solar"] * bool(self.readings.solar_estimate), REMAINDER]

    @cached_property
    def watts(self) -> Recording:
        """The `columns`, on the rows of the readings."""
        names, readings = self.columns, self.readings
        # Blocks fill all but the rows that stand for skips. Filling those alone keeps the threads from waiting.
        channels = {name: np.empty(len(readings), np.float32) for name in names}
        for watts in channels.values():
            watts[[row - 1 for row, _ in readings.skips]] = np.nan
        for block in self.blocks():
            first = int(readings.row_at(block.start_s))
            for name, watts in block.channels.items():
                channels[name][first : first + len(block)] = watts
        return readings.with_channels(channels)

    @cached_property
    def parts(self) -> Mapping[str, Floats]:
        """The watts of those `shown`, and of `other`. They are held compressed, and each look-up unpacks one."""
        return packed(self.blocks(), [*self.shown, REMAINDER], self.readings)

    @property
    def diagnostics(self) -> DailyDiagnostics:
        """What the verdicts rest on."""
        if self._diagnostics is None:
            for _ in self.blocks():
                pass
        return self._diagnostics or DailyDiagnostics()

    @cached_property
    def judgements(self) -> dict[str, Judgement]:
        """Each appliance's verdict with its reason."""
        return self._judged(self.diagnostics)

    def _judged(self, daily: DailyDiagnostics) -> dict[str, Judgement]:
        judged = allowing_for_solar(judge_all(self.route, daily, self.readings.period_s), self.readings.solar_estimate)
        return allowing_for_zeros(judged, share_hidden_at_zero(self.readings))

    @property
    def verdicts(self) -> dict[str, str]:
        """`good`, `rough` or `unreliable`, for each appliance."""
        return {name: one.verdict for name, one in self.judgements.items()}

    @property
    def reasons(self) -> dict[str, str]:
        """For each appliance that is not good: why, and what would raise its verdict."""
        return {name: str(one.reason) for name, one in self.judgements.items() if one.reason}

    @property
    def early_verdicts(self) -> dict[str, str]:
        """The verdicts on the first third of the days alone, for an appliance that may have failed since."""
        judged = self._judged(self.diagnostics.first_third())
        return {name: one.verdict for name, one in judged.items()}

    @property
    def shown(self) -> list[str]:
        """The appliances that get a row in a table: all but those that adapting did not find."""
        absent = self.route.engine.absent
        return [name for name in self.appliances if name not in absent]

    @property
    def guessed(self) -> list[str]:
        """Those `shown` whose name rests on other homes alone: the user did not give it, and it is not good."""
        guesses = {
            name
            for route in self.routes
            for name, profile in route.engine.profiles.items()
            if route.checks[name].learnt_from == OTHER_HOMES and not profile.is_owned
        }
        return [name for name in self.shown if name in guesses - {ALWAYS_ON} and self.judgements[name].verdict != GOOD]

    @property
    def only_in_fine_rows(self) -> list[str]:
        """Those `shown` that are 0 W in the coarse stretches only because they cannot be seen there."""
        return []

    @property
    def loads(self) -> dict[str, str]:
        """Each found load in words, such as "2.4 kW for about 40 minutes, most evenings"."""
        return {name: in_owners_words(one) for name, one in self.route.engine.descriptions.items()}

    def to_frame(self) -> pd.DataFrame:
        """`watts` as a table, with `verdicts`, `reasons`, `loads`, `solar` and all `notes` in its `attrs`."""
        frame = self.watts.to_frame(copy=False)
        # The table now owns those arrays, and its user may change them.
        del self.watts
        notes = [*self.readings.notes, *self.notes]
        frame.attrs |= {"verdicts": self.verdicts, "reasons": self.reasons, "loads": self.loads, "notes": notes}
        frame.attrs["solar"] = asdict(solar) if (solar := self.readings.solar_estimate) else None
        return frame
