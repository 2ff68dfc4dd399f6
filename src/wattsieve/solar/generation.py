"""Estimated generation, and the quick test that spares other homes the work of looking for it."""

from dataclasses import dataclass

from wattsieve.core.arrays import Floats
from wattsieve.core.messages import Message

GOOD, ROUGH, UNRELIABLE = "good", "rough", "unreliable"
# A meter's offset and a motor's power factor can each read a few watts below zero.
LEAST_EXPORT_W = 20


@dataclass(frozen=True, eq=False)
class Generation:
    """Solar generation that was estimated from a net meter.

    `watts` are on the rows of the readings. `peak_kw` is the array's size, as its output on its best clear day. `error`
    is the expected sum of the rows' errors, as a share of the generation.
    """

    watts: Floats
    peak_kw: float
    error: float
    verdict: str
    notes: tuple[Message, ...] = ()
