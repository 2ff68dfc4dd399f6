"""The split of readings whose period changes, such as years of hourly means and then ten days of detail."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from wattsieve.core.clock import HOUR_S
from wattsieve.core.messages import Message
from wattsieve.core.recording import DAY_S, REMAINDER, USE_CHANNELS, Recording
from wattsieve.engines.sharing import within_mains
from wattsieve.models.adaptation import absence_notes
from wattsieve.models.diagnostics import DailyDiagnostics
from wattsieve.models.route import Route
from wattsieve.models.split import Split
from wattsieve.models.verdicts import Judgement, worst
from wattsieve.readings.summary import long_step_spans


def slower(recording: Recording) -> Recording:
    """The readings in rows that are long enough to hold their coarse means: hours, or if they are hours, days."""
    whole = recording.only(USE_CHANNELS)
    if 2 * recording.period_s <= HOUR_S:
        return replace(whole.coarsened(HOUR_S // recording.period_s), coarse_spans=long_step_spans(recording))
    return replace(whole.coarsened(max(DAY_S // recording.period_s, 1)), coarse_spans=())


class MixedSplit(Split):
    """The `fine` split, with its coarse stretches filled in from the `coarse` one. It has the columns of both."""

    def __init__(self, fine: Split, coarse: Split) -> None:
        self.route, self.readings, self._fine, self._coarse = fine.route, fine.readings, fine, coarse
        self.appliances = list(dict.fromkeys([*fine.appliances, *coarse.appliances]))
        outdated = [note for one in (fine, coarse) for note in absence_notes(one.route.engine.absent)]
        notes = [note for note in (*fine.notes, *coarse.notes) if note not in outdated]
        lists = {
            "only_in_fine_stretches": self.only_in_fine_rows,
            "only_in_coarse_stretches": [name for name in coarse.shown if name not in fine.appliances],
        }
        notes += [Message(code, appliances=", ".join(names)) for code, names in lists.items() if names]
        notes += absence_notes(name for name in self.appliances if name not in self.shown)
        self.notes = list(dict.fromkeys(notes))

    @property
    def routes(self) -> list[Route]:
        return [*self._fine.routes, *self._coarse.routes]

    def blocks(self) -> Iterator[Recording]:
        coarse = self._coarse.watts
        for block in self._fine.blocks():
            use = self.readings.between(block.start_s, block.end_s).consumption
            at, names = coarse.row_at(block.seconds), self._coarse.appliances
            is_filled = block.coarse_rows & ~np.isnan(coarse.channels[REMAINDER][at] + use)
            scale = use / np.maximum(coarse.mains[at], np.float32(1e-3))
            parts, other = within_mains(np.array([coarse.channels[name][at] * scale for name in names]), use)
            filling, channels = {**dict(zip(names, parts, strict=True)), REMAINDER: other}, dict(block.channels)
            for name in (*self.appliances, REMAINDER):
                own = channels.get(name, 0 * block.channels[REMAINDER])
                channels[name] = np.where(is_filled, filling.get(name, np.float32(0)), own)
            yield block.with_channels({name: channels[name] for name in self.columns})

    @property
    def diagnostics(self) -> DailyDiagnostics:
        return self._fine.diagnostics

    @cached_property
    def judgements(self) -> dict[str, Judgement]:
        """For each appliance, the worse verdict of the splits that found it."""
        judged = self._coarse.judgements | self._fine.judgements
        for name in self._coarse.shown:
            judged[name] = worst(one.judgements[name] for one in (self._fine, self._coarse) if name in one.shown)
        return {name: judged[name] for name in self.appliances}

    @property
    def early_verdicts(self) -> dict[str, str]:
        return self.verdicts | self._fine.early_verdicts

    @property
    def only_in_fine_rows(self) -> list[str]:
        return [name for name in self._fine.shown if name not in self._coarse.appliances]

    @property
    def shown(self) -> list[str]:
        return [name for name in self.appliances if name in (*self._fine.shown, *self._coarse.shown)]
