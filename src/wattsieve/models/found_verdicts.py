"""Verdicts on what was found in the mains alone. Nothing has measured it, so it is rough at best."""

from wattsieve.appliances.names import ALWAYS_ON
from wattsieve.core.messages import Message
from wattsieve.models.checks import ROUGH, UNRELIABLE
from wattsieve.models.diagnostics import Diagnostics

# The share of a found load's steps that the mains may fail to show.
_MOST_MISMATCH = 0.5


def judge_found(name: str, seen: Diagnostics, is_clear: bool) -> tuple[str, Message]:
    """The verdict on a found load or the always-on load, and its reason. `is_clear` says that adapting was sure."""
    if not seen.on_energy:
        return UNRELIABLE, Message("found_load_did_not_run")
    if name == ALWAYS_ON:
        return ROUGH, Message("floor_of_the_mains")
    if not is_clear or (seen.mismatch or 0) > _MOST_MISMATCH:
        return UNRELIABLE, Message("found_load_is_blurred")
    return ROUGH, Message("found_in_the_mains")
