"""How far to trust each appliance's estimate."""

from dataclasses import dataclass

GOOD, ROUGH, UNRELIABLE = "good", "rough", "unreliable"

# The largest MAE, as a share of always-zero's, and the largest daily energy error that earn each verdict.
_LIMITS = {GOOD: (0.4, 0.2), ROUGH: (0.8, 0.5)}


def verdict_for(mae: float, mae_of_zero: float, energy_error: float) -> str:
    for verdict, (mae_share, energy_share) in _LIMITS.items():
        if mae_of_zero > 0 and mae <= mae_share * mae_of_zero and energy_error <= energy_share:
            return verdict
    return UNRELIABLE


@dataclass(frozen=True)
class Check:
    """An appliance's expected error, measured on readings held back from training. None means not measured.

    `mae` and `mae_of_zero` are in watts. `fidelity` is the F1 of the rules alone against the engine's own on and off.
    """

    verdict: str = UNRELIABLE
    mae: float | None = None
    mae_of_zero: float | None = None
    energy_error: float | None = None
    f1: float | None = None
    fidelity: float | None = None

    def __post_init__(self) -> None:
        verdict, *figures = vars(self).values()
        if verdict not in (GOOD, ROUGH, UNRELIABLE) or not all(isinstance(f, int | float | None) for f in figures):
            raise ValueError("a check needs a verdict and numbers")
