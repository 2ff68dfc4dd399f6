"""How far to trust each appliance's estimate: what training measured, weighed with what the split in hand shows."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from wattsieve.engines.interface import Engine
from wattsieve.models.diagnostics import Diagnostics

GOOD, ROUGH, UNRELIABLE = "good", "rough", "unreliable"
# What an appliance was learnt from: this home's submeters, its marks or on/off sensors, or the shipped model's homes.
SUBMETERS, MARKS, OTHER_HOMES = "submeters", "marks", "other homes"

# The largest MAE, as a share of always-zero's, and the largest daily energy error that earn each verdict.
_LIMITS = {GOOD: (0.4, 0.2), ROUGH: (0.8, 0.5)}

# scripts/tune_verdicts.py chooses the next five.
RISK_WEIGHTS = {"doubt": 9.0, "new_doubt": 2.0, "new_mismatch": 8.7, "shortfall": 0.9}
MOST_RISK = {GOOD: 3.4, ROUGH: 5.7}
MOST_RISK_TO_RISE = 2.1
MOST_RISK_FROM_OTHER_HOMES = 8.1
USUAL_MISMATCH = 0.36
# Keeps the ratio of two tiny doubts near 1.
_DOUBT_OFFSET = 0.05
SURE_PRESENCE = 0.5
_ANOTHER_HOME = (
    "Most of the other appliances do not show as they were learnt, so this may be another home. "
    "Split more days, or train on this home."
)


def verdict_for(mae: float, mae_of_zero: float, energy_error: float) -> str:
    """The verdict that scores against a submeter prove. The first two are in watts."""
    for verdict, (mae_share, energy_share) in _LIMITS.items():
        if mae_of_zero > 0 and mae <= mae_share * mae_of_zero and energy_error <= energy_share:
            return verdict
    return UNRELIABLE


@dataclass(frozen=True)
class Check:
    """An appliance's expected error, measured on readings held back from training. None means not measured.

    `mae` and `mae_of_zero` are in watts. `fidelity` is the F1 of the rules alone against the engine's own on and off.
    `doubt`, `mismatch` and `mean_watts` are as in `Diagnostics`, and are what later splits are compared with.
    `reason` says why the verdict is no better, where the figures do not.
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
    learnt_from: str = SUBMETERS
    reason: str = ""

    def __post_init__(self) -> None:
        verdict, *figures, learnt_from, reason = vars(self).values()
        are_figures = all(one is None or (isinstance(one, int | float) and not one < 0) for one in figures)
        if verdict not in (GOOD, ROUGH, UNRELIABLE) or learnt_from not in (SUBMETERS, MARKS, OTHER_HOMES):
            raise ValueError("a check needs a verdict and a source")
        if not are_figures or not isinstance(reason, str):
            raise ValueError("a check needs numbers")


def risk_terms(check: Check, seen: Diagnostics) -> dict[str, float]:
    """The signs of a poor estimate, each 0 or more, that `RISK_WEIGHTS` add up."""
    error_share = check.mae / check.mae_of_zero if check.mae and check.mae_of_zero else 0.0
    usual_doubt = min(error_share if check.doubt is None else check.doubt, 1)
    doubt = min(usual_doubt if seen.doubt is None else seen.doubt, 2)
    usual_mismatch = USUAL_MISMATCH if check.mismatch is None else check.mismatch
    is_own = check.learnt_from != OTHER_HOMES
    found = seen.mean_watts / check.mean_watts if is_own and check.mean_watts else 1.0
    return {
        "doubt": doubt,
        "new_doubt": max(math.log((doubt + _DOUBT_OFFSET) / (usual_doubt + _DOUBT_OFFSET)), 0) * is_own,
        "new_mismatch": max((1 if seen.mismatch is None else seen.mismatch) - usual_mismatch, 0),
        "shortfall": -math.log(min(max(found, 0.05), 1)),
    }


def judge_all(
    engine: Engine, checks: Mapping[str, Check], seen: Mapping[str, Diagnostics], period_s: int
) -> dict[str, tuple[str, str]]:
    """Each appliance's verdict in one split, with its reason, in readings `period_s` seconds apart."""
    checks = {name: checks.get(name, Check()) for name in seen}
    judged = {
        name: judge(checks[name], one, engine.presence.get(name, 1), period_s, engine.period_s_)
        for name, one in seen.items()
    }
    # Another home's machine can pass for a learnt one, but seldom do most of them.
    trusted = [name for name, one in checks.items() if one.verdict != UNRELIABLE and one.learnt_from != OTHER_HOMES]
    fallen = sum(judged[name][0] == UNRELIABLE for name in trusted)
    if fallen >= 2 and 2 * fallen > len(trusted) - 1:
        return {name: (ROUGH, _ANOTHER_HOME) if pair[0] == GOOD else pair for name, pair in judged.items()}
    return judged


def judge(check: Check, seen: Diagnostics, presence: float, period_s: int, learnt_period_s: int) -> tuple[str, str]:
    """An appliance's verdict in one split, and why it is no better, with what would raise it. Good needs no reason.

    `presence` is how sure adapting was that the home has it. The periods are the readings' and the model's.
    """
    is_slower = period_s >= 2 * learnt_period_s
    teach = "Mark about ten of its runs, and train with --labels."
    if check.learnt_from == OTHER_HOMES:
        remedy = teach
    elif is_slower:
        remedy = (
            f"These readings are {period_s} s apart, and it was learnt at {learnt_period_s} s. "
            f"Give faster readings, or train with --period {period_s}s."
        )
    else:
        remedy = "If the appliance, the home or its other loads have changed, train again on recent days."
    if not seen.on_energy:
        return UNRELIABLE, f"It was not found in these readings. Either it did not run, or it was missed. {remedy}"

    risks = {name: RISK_WEIGHTS[name] * term for name, term in risk_terms(check, seen).items()}
    risk, worst = sum(risks.values()), max(risks, key=lambda name: risks[name])
    cause = {
        "doubt": "The engine is unsure of much of it in these readings.",
        "new_doubt": "The engine is less sure of it here than on the days that it learnt from.",
        "new_mismatch": "The mains does not step as this estimate does, so its watts or its times are out.",
        "shortfall": "Much less of it was found than it used on the days that were learnt from.",
    }[worst]
    if check.learnt_from == OTHER_HOMES:
        if presence < SURE_PRESENCE:
            return UNRELIABLE, f"It barely shows in these readings. {teach}"
        if risk > MOST_RISK_FROM_OTHER_HOMES:
            return UNRELIABLE, f"{cause} {teach}"
        return ROUGH, "It shows clearly, but was learnt from other homes. Only training with a submeter can earn good."

    verdict = next((verdict for verdict, most in MOST_RISK.items() if risk <= most), UNRELIABLE)
    # Only a doubt that was measured against submeters can show that a split is better than the held-back days were.
    can_rise = check.learnt_from == SUBMETERS and None not in (check.doubt, seen.doubt) and risk <= MOST_RISK_TO_RISE
    order = (UNRELIABLE, ROUGH, GOOD)
    best = order[min(order.index(check.verdict) + can_rise, 2)]
    if order.index(verdict) < order.index(best):
        return verdict, f"{cause} {remedy}"
    if best == GOOD:
        return GOOD, ""
    if check.learnt_from == MARKS:
        return best, check.reason or "Its watts were inferred from the mains. Only a submeter can earn good."
    return best, f"It proved {check.verdict} on days held back from training. Train on more days, or faster readings."
