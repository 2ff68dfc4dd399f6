"""What training measured of each appliance, on readings that it held back."""

from dataclasses import dataclass

from wattsieve.core.verdicts import GOOD as GOOD
from wattsieve.core.verdicts import ROUGH as ROUGH
from wattsieve.core.verdicts import UNRELIABLE as UNRELIABLE

# What an appliance was learnt from: this home's submeters, its marks or on/off sensors, or the shipped model's homes.
SUBMETERS, MARKS, OTHER_HOMES = "submeters", "marks", "other homes"
# Or it was found in this home's mains alone.
THE_MAINS = "the mains"

# The largest MAE, as a share of always-zero's, and the largest daily energy error that earn each verdict.
_LIMITS = {GOOD: (0.4, 0.2), ROUGH: (0.8, 0.5)}


def verdict_for(mae: float, mae_of_zero: float, energy_error: float) -> str:
    """The verdict that scores against a submeter prove. The first two are in watts."""
    for verdict, (mae_share, energy_share) in _LIMITS.items():
        if mae_of_zero > 0 and mae <= mae_share * mae_of_zero and energy_error <= energy_share:
            return verdict
    return UNRELIABLE


@dataclass(frozen=True)
class Check:
    """An appliance's expected error, in readings `period_s` seconds apart. None means not measured.

    `mae` and `mae_of_zero` are in watts. `fidelity` is the F1 of the rules alone against the engine's own on and off.
    `doubt`, `mismatch` and `mean_watts` are as in `Diagnostics`, and are what later splits are compared with.
    `only_bursts` says that its marks seem to leave out hours of steady running. An appliance that was learnt in other
    homes may be good up to a doubt of `good_doubt`, and rough up to `rough_doubt`. `has_unreliable_part` says that
    it is the sum of a found load and another column, of which one was unreliable.
    """

    verdict: str = UNRELIABLE
    mae: float | None = None
    mae_of_zero: float | None = None
    energy_error: float | None = None
    f1: float | None = None
    fidelity: float | None = None
    doubt: float | None = None
    mismatch: float | None = None
    mean_watts: float | None = None
    period_s: int | None = None
    only_bursts: bool = False
    has_unreliable_part: bool = False
    good_doubt: float | None = None
    rough_doubt: float | None = None
    learnt_from: str = SUBMETERS

    def __post_init__(self) -> None:
        verdict, *figures, learnt_from = vars(self).values()
        if verdict not in (GOOD, ROUGH, UNRELIABLE) or learnt_from not in (SUBMETERS, MARKS, OTHER_HOMES, THE_MAINS):
            raise ValueError("a check needs a verdict and a source")
        if not all(one is None or (isinstance(one, int | float) and not one < 0) for one in figures):
            raise ValueError("a check needs numbers")
