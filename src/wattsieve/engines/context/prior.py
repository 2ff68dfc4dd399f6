"""A pretrained network's outputs as features. It has met many machines, where a week of one home holds a few runs."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from wattsieve.appliances.catalogue import CLIMATE
from wattsieve.core.arrays import Floats, Int16s, Ints
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.engines.network import unet
from wattsieve.engines.network.engine import Network, NetworkEngine
from wattsieve.engines.network.habits import Habits
from wattsieve.engines.network.minutes import Minutes
from wattsieve.engines.state import State, restore
from wattsieve.features.packing import pack

# The network takes much memory, so a long block is read in pieces of at most this.
_PIECE_S = 13 * DAY_S
_MOST_LOG_ODDS, _LOG_ODDS_UNITS = 20, 50


@dataclass(frozen=True)
class Prior:
    """The first look of a `network`, given the `habits` of the home that the trees learn from.

    Every appliance's trees read what it says of all its kinds, so they can learn which of them it mistakes for theirs.
    """

    network: Network
    habits: Habits

    @classmethod
    def of(cls, network: Network, stretches: Sequence[Recording]) -> Self:
        """For the home that these unbroken `stretches` are from. With none, for any home."""
        parts = [Minutes.of(stretch) for stretch in stretches]
        series = zip(*((one.watts, one.numbers, one.is_known) for one in parts), strict=True)
        return cls(network, Habits.of(*map(np.concatenate, series)) if parts else Habits.unknown())

    @property
    def reach_s(self) -> int:
        """How far before and after a row its features can depend on the readings."""
        return NetworkEngine(self.network).reach_s

    @property
    def ids(self) -> list[str]:
        """Of all its features."""
        outputs = "log_odds", "watts_if_on", "expected_watts"
        return [*(f"{name}.{output}" for output in outputs for name in self.network.names), "climate.expected_watts"]

    def table(self, block: Recording, ids: Sequence[str], rows: Ints) -> Int16s:
        """The features in `ids` × `rows` of a block, packed. Each row has the values of the minute in its middle."""
        table, margin = np.empty((len(ids), len(rows)), np.int16), self.reach_s // block.period_s + 1
        pieces = -(-len(block) * block.period_s // _PIECE_S)
        for first, end in pairwise(np.linspace(0, len(block), pieces + 1).astype(int).tolist()):
            minutes = Minutes.of(block.rows(first - margin, end + margin), unet.CELL_MINUTES)
            features = dict(zip(self.ids, self._features(minutes), strict=True))
            places, wanted = minutes.rows(block.rows(first, end)), slice(*rows.searchsorted([first, end]))
            for name, packed in zip(ids, table, strict=True):
                pack(places.from_minutes(features[name]).astype(np.int32), packed[wanted], rows[wanted] - first)
        return table

    def _features(self, minutes: Minutes) -> list[Floats]:
        # A remix has no date, so the network is never told the season.
        outputs = self.network.first_look(minutes, self.habits, np.zeros(len(minutes.samples), np.float32))
        log_odds = outputs.log_odds.clip(-_MOST_LOG_ODDS, _MOST_LOG_ODDS) * _LOG_ODDS_UNITS
        expected = outputs.watts * outputs.chances
        climate = expected[np.isin(self.network.names, CLIMATE)].sum(axis=0)
        return [*log_odds, *outputs.watts, *expected, climate]

    def state(self) -> State:
        """As a model file holds it."""
        return {"pretrained": NetworkEngine(self.network).state(), "habits": asdict(self.habits)}

    @classmethod
    def from_state(cls, state: State) -> Self:
        """The inverse of `state`."""
        return cls(NetworkEngine.from_state(state["pretrained"]).network, restore(Habits, state["habits"]))
