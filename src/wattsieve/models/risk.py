"""The risk that an estimate is poor, from how its diagnostics compare with those of the held-back days."""

import math

from wattsieve.models.checks import GOOD, OTHER_HOMES, ROUGH, Check
from wattsieve.models.diagnostics import Diagnostics

# scripts/tune_verdicts.py chooses the next four.
RISK_WEIGHTS = {"doubt": 6.7, "new_doubt": 1.6, "new_mismatch": 9.6, "shortfall": 1.3}
MOST_RISK = {GOOD: 2.8, ROUGH: 4.9}
MOST_RISK_TO_RISE = 2.2
USUAL_MISMATCH = 0.36
# For the pretrained models of format 1, which store no limits of their own.
MOST_RISK_FROM_OTHER_HOMES = 6.3
# Keeps the ratio of two tiny doubts near 1.
_DOUBT_OFFSET = 0.05


def energy_ratio(check: Check, seen: Diagnostics) -> float:
    """The mean watts found, over those in training. It is 1 for an appliance that was learnt in other homes."""
    return seen.mean_watts / check.mean_watts if check.learnt_from != OTHER_HOMES and check.mean_watts else 1.0


def risk_terms(check: Check, seen: Diagnostics) -> dict[str, float]:
    """The signs of a poor estimate, each 0 or more, that `RISK_WEIGHTS` add up."""
    error_share = check.mae / check.mae_of_zero if check.mae and check.mae_of_zero else 0.0
    usual_doubt = min(error_share if check.doubt is None else check.doubt, 1)
    doubt = min(usual_doubt if seen.doubt is None else seen.doubt, 2)
    growth = math.log((doubt + _DOUBT_OFFSET) / (usual_doubt + _DOUBT_OFFSET))
    usual_mismatch = USUAL_MISMATCH if check.mismatch is None else check.mismatch
    return {
        "doubt": doubt,
        "new_doubt": max(growth, 0) if check.learnt_from != OTHER_HOMES else 0.0,
        "new_mismatch": max((1 if seen.mismatch is None else seen.mismatch) - usual_mismatch, 0),
        "shortfall": -math.log(min(max(energy_ratio(check, seen), 0.05), 1)),
    }


def weigh_risk(check: Check, seen: Diagnostics) -> tuple[float, str]:
    """The risk, and the name of its largest term."""
    risks = {name: RISK_WEIGHTS[name] * term for name, term in risk_terms(check, seen).items()}
    return sum(risks.values()), max(risks, key=lambda name: risks[name])
