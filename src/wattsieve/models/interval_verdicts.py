"""Verdicts on what a pretrained engine finds in smart-meter readings. It never saw the home, so rough is the best."""

from wattsieve.core.messages import Message
from wattsieve.core.recording import DAY_S
from wattsieve.engines.interface import Engine, Profile
from wattsieve.models.checks import ROUGH, UNRELIABLE, Check
from wattsieve.models.diagnostics import Diagnostics

# Four weeks, the shortest that it trained on, less a few days of gaps.
_SHORTEST_S = 25 * DAY_S
# Rough claims that the name is right, so the trees must give that nine chances in ten.
_SURE = 0.9


def judge_interval(engine: Engine, name: str, check: Check, seen: Diagnostics) -> tuple[str, Message]:
    """A part's verdict and its reason. Its `check` holds the errors in homes that were left out of training."""
    profile = engine.profiles.get(name, Profile())
    if not seen.on_energy:
        return UNRELIABLE, Message("interval_not_found")
    doubts = {
        "from_degree_days": engine.periods_.needs_weather,
        "interval_too_few_days": seen.seconds < _SHORTEST_S,
        "interval_barely_shows": profile.presence < _SURE,
        "interval_season_unsure": profile.trust < _SURE,
        "interval_little_evidence": check.verdict == UNRELIABLE,
    }
    if code := next((code for code, applies in doubts.items() if applies), None):
        return UNRELIABLE, Message(code)
    return ROUGH, Message("interval_learnt_elsewhere", error=check.energy_error or 0)
