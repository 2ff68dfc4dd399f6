"""The pretrained engine. scripts/build_shipped_model.py trains it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit

from wattsieve.appliances.catalogue import CLIMATE
from wattsieve.core.arrays import Floats
from wattsieve.core.messages import Message
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.core.threads import parallel_map
from wattsieve.engines.explaining import Explainer
from wattsieve.engines.interface import Engine, Estimate, Profile
from wattsieve.engines.network import inputs, presence, seasons, unet
from wattsieve.engines.network.consensus import FACTS, Consensus
from wattsieve.engines.network.habits import Habits
from wattsieve.engines.network.minutes import Minutes
from wattsieve.engines.network.outputs import HEADS, Outputs
from wattsieve.engines.periods import SINGLE_RUNS
from wattsieve.engines.state import State, restore

# Slow readings come in blocks of many months, which are taken a piece at a time to keep memory small.
_PIECE_S = 24 * DAY_S


@dataclass(frozen=True)
class Network:
    """All that was learnt of the appliances in `names`.

    `layers` are the U-Net's, and `revision` those of the second look, which leaves a share `kept` of the first.
    `presence` is appliances × signs of weights in a logistic model, and one under `least_presence` counts as absent.
    """

    names: list[str]
    usual_watts: Floats
    layers: Sequence[unet.Layer]
    revision: Sequence[unet.Layer]
    presence: Floats
    least_presence: float
    kept: float

    def __post_init__(self) -> None:
        count, shapes = len(self.names), [layer.weight.shape for layer in self.layers]
        widths = [shape[0] for shape in shapes[2 : 3 * unet.DEPTH + 3 : 3]]
        outputs, taps, reads = zip(*(layer.weight.shape for layer in self.revision), strict=True)
        if shapes != unet.layer_shapes(inputs.INPUTS, widths, HEADS * count):
            raise ValueError("its layers do not fit together")
        if (FACTS + count, *outputs) != (*reads, 1) or set(taps) != {1}:
            raise ValueError("its second look does not fit its appliances")
        if (self.usual_watts.shape, self.presence.shape) != ((count,), (count, presence.SIGNS)):
            raise ValueError("its weights do not match its appliances")

    def first_look(self, minutes: Minutes, habits: Habits, season: Floats) -> Outputs:
        """The U-Net's outputs. `minutes` must fill whole cells, and `season` is their `seasons.warmth`."""
        raw = unet.run(inputs.network_inputs(minutes, habits, season), self.layers)
        rivals = [number for number, name in enumerate(self.names) if name in CLIMATE]
        return Outputs.of(raw, self.usual_watts, minutes).pooled(rivals)

    def second_look(self, first: Outputs, consensus: Consensus) -> Outputs:
        """The first look, weighed against what the whole home showed."""
        return consensus.revised(first, self.revision, self.kept)

    def profiles(self, samples: Sequence[Outputs], owned: Sequence[str] = ()) -> dict[str, Profile]:
        """What the revised outputs on some stretches of a home show of each of the `owned` appliances, or of all."""
        chances = expit((presence.signs(samples) * self.presence).sum(axis=1))
        chances = np.minimum(chances * (chances >= self.least_presence), presence.ceilings(samples, self.names))
        return {
            name: presence.profile(samples, number, float(chance), name in owned)
            for number, (name, chance) in enumerate(zip(self.names, chances, strict=True))
            if name in (owned or self.names)
        }


@dataclass(frozen=True)
class Home:
    """What adapting found. `hemisphere` is as `seasons.hemisphere` gives it."""

    habits: Habits
    hemisphere: float
    consensus: Consensus
    profiles: Mapping[str, Profile]


@dataclass
class NetworkEngine(Engine):
    """A pretrained `network`, optionally adapted to one `home`."""

    name = "network"
    network: Network
    home: Home | None = None

    def __post_init__(self) -> None:
        self.appliances_, self.periods_ = list(self.profiles or self.network.names), SINGLE_RUNS

    @property
    def reach_s(self) -> int:
        return 60 * (inputs.REACH_MINUTES + unet.REACH_MINUTES + 1)

    @property
    def can_adapt(self) -> bool:
        return self.home is None

    @property
    def profiles(self) -> Mapping[str, Profile]:
        return self.home.profiles if self.home else {}

    def adapted(self, samples: Sequence[Recording], owned: Sequence[str] = ()) -> Self:
        parts, network = [Minutes.of(sample, unet.CELL_MINUTES) for sample in samples], self.network
        habits = Habits.of(
            *map(np.concatenate, zip(*((one.watts, one.numbers, one.is_known) for one in parts), strict=True))
        )
        hemisphere = seasons.hemisphere(samples[0].latitude)
        first = parallel_map(
            lambda one: network.first_look(one, habits, seasons.warmth(one.numbers, hemisphere)), parts
        )
        consensus = Consensus.of(first)
        profiles = network.profiles(parallel_map(lambda one: network.second_look(one, consensus), first), owned)
        return replace(self, home=Home(habits, hemisphere, consensus, profiles))

    def _outputs(self, minutes: Minutes) -> Outputs:
        if not (home := self.home):
            return self.network.first_look(minutes, Habits.unknown(), seasons.warmth(minutes.numbers, 0))
        first = self.network.first_look(minutes, home.habits, seasons.warmth(minutes.numbers, home.hemisphere))
        return self.network.second_look(first, home.consensus)

    def estimate(self, block: Recording) -> Estimate:
        watts, doubt = np.zeros((2, len(self.appliances_), len(block)), np.float32)
        size, margin = _PIECE_S // block.period_s, self.reach_s // block.period_s + 1
        for first in range(0, len(block), size):
            minutes = Minutes.of(block.rows(first - margin, first + size + margin), unet.CELL_MINUTES)
            outputs, rows = self._outputs(minutes), minutes.rows(block.rows(first, first + size))
            all_doubt = outputs.doubt
            for row, name in enumerate(self.appliances_):
                if name not in self.absent:
                    number = self.network.names.index(name)
                    watts[row, first : first + size] = rows.from_samples(outputs.samples(number))
                    doubt[row, first : first + size] = rows.from_minutes(all_doubt[number])
        return Estimate(watts, watts > 0, doubt)

    def rules(self) -> dict[str, list[str]]:
        return {}

    def explainers(self) -> dict[str, Explainer]:
        return dict.fromkeys(self.appliances_, Explainer(Message("by_network")))

    def state(self) -> State:
        return {"network": asdict(self.network), "home": self.home and asdict(self.home)}

    @classmethod
    def from_state(cls, state: State) -> Self:
        stored, home = state["network"], state["home"]
        layers, revision = ([restore(unet.Layer, one) for one in stored[key]] for key in ("layers", "revision"))
        usual, weights = (np.asarray(stored[key], np.float32) for key in ("usual_watts", "presence"))
        least, kept = float(stored["least_presence"]), float(stored["kept"])
        network = Network(list(stored["names"]), usual, layers, revision, weights, least, kept)
        if home is None:
            return cls(network)
        consensus, hemisphere = restore(Consensus, home["consensus"]), float(home["hemisphere"])
        profiles = {name: restore(Profile, one) for name, one in home["profiles"].items()}
        if not profiles.keys() <= set(network.names) or consensus.overall.shape[1] != len(usual) or abs(hemisphere) > 1:
            raise ValueError("its adaptation does not match its appliances")
        return cls(network, Home(restore(Habits, home["habits"]), hemisphere, consensus, profiles))
