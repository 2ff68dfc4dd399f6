"""The decoder for an appliance that was learnt in other homes: it favours pulses like this home's usual one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from wattsieve.appliances.pulse_prior import PulsePrior
from wattsieve.core.arrays import Doubles, Int32s
from wattsieve.core.recording import FINE_PERIOD_S
from wattsieve.engines.decoders.interface import Decision, Decoder
from wattsieve.engines.decoders.probabilities import LOG_ODDS, Probabilities, nearness, thousandths
from wattsieve.engines.decoders.profile import learn_profile
from wattsieve.engines.decoders.rhythm import RhythmDecoder
from wattsieve.engines.interface import Profile
from wattsieve.signal import windows
from wattsieve.signal.levels import LARGE_LOAD_WATTS, LONGEST_PULSE_S


@dataclass(frozen=True, kw_only=True)
class PulseDecoder(Decoder):
    """On from `threshold` thousandths, after the `prior` and the home's `profile` have moved the log odds.

    An appliance that may be absent loses up to `absence_penalty`. The trees give low probabilities to unfamiliar
    machines, so a programme gains `programme_bias`; its rows are also averaged with the `phase_s` beside them. Above
    `large_watts` a programme is heating. A pulse of `blurred_rows` or fewer never shows its full watts.
    """

    name: ClassVar[str] = "pulse"
    prior: PulsePrior
    profile: Profile | None = None
    threshold: int = 450
    absence_penalty: float = 2.0
    programme_bias: float = 0.5
    phase_s: int = 900
    large_watts: int = LARGE_LOAD_WATTS
    blurred_rows: int = 3

    def __post_init__(self) -> None:
        if min(self.prior.watts_spread, self.prior.seconds_spread) <= 0:
            raise ValueError("a pulse's spread is out of range")

    @property
    def reach_s(self) -> int:
        return LONGEST_PULSE_S + self.prior.programme_s + 2 * FINE_PERIOD_S if self.profile else self.phase_s

    def decode(self, appliance: int, probabilities: Probabilities) -> Decision:
        prior, profile, mains = self.prior, self.profile or Profile(), probabilities.mains
        probability, watts = probabilities.on_where_read[appliance], probabilities.watts[appliance]
        pulses = probabilities.pulses(prior.is_compressor)
        fits = nearness(pulses.watts, profile.watts, prior.watts_spread)
        fits *= nearness(pulses.seconds, profile.seconds, prior.seconds_spread)
        owners = pulses.owners(fits, len(probability))
        # One pulse is one load, so its rows share their mean probability, as far as the pulse fits.
        fit, mean = (np.append(values, 0)[owners] for values in (fits, pulses.means(probability)))
        odds = LOG_ODDS[np.maximum(probability, probability + fit * (mean - probability)).astype(np.intp)]
        if prior.programme_s:
            side, reach = mains.rows(self.phase_s), mains.rows(prior.programme_s)
            sustained = np.maximum(windows.mean(probability, side, 0), windows.mean(probability, 0, side))
            odds = (odds + LOG_ODDS[sustained]) / 2 + self.programme_bias
            nearby = windows.highest((fit * mean).astype(np.int32), reach, reach) / 1000
            fit = np.where(watts > self.large_watts, fit, nearby)
        penalty = prior.penalty if prior.programme_s or profile.seconds > self.blurred_rows * mains.period_s else 0
        return self._decide(odds + profile.trust * (fit * (prior.reward + penalty) - penalty), watts)

    def decode_rows(self, probability: Int32s, watts: Int32s) -> Decision:
        return self._decide(LOG_ODDS[probability] + (self.programme_bias if self.prior.programme_s else 0), watts)

    def _decide(self, odds: Doubles, watts: Int32s) -> Decision:
        belief = (self.profile or Profile()).belief
        probability = thousandths((odds - self.absence_penalty * (1 - belief)).astype(np.float32))
        return Decision((probability >= self.threshold) & (belief > 0), probability, watts)

    @property
    def can_adapt(self) -> bool:
        return self.profile is None

    def adapted(self, appliance: int, samples: Sequence[Probabilities], is_owned: bool) -> Decoder:
        profile = replace(learn_profile(self.prior, appliance, samples), is_owned=is_owned)
        rhythm = RhythmDecoder.learn(appliance, samples, profile) if self.prior.is_compressor else None
        return rhythm or replace(self, profile=profile)

    def ruled_out(self) -> Self:
        return replace(self, profile=Profile(presence=0.0))
