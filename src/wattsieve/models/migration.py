"""Model files of earlier formats, rewritten as the present one. Nothing else knows of earlier formats."""

from wattsieve.engines.interface import State
from wattsieve.models.verdicts import MARKS, OTHER_HOMES, SUBMETERS


def migrate(document: State) -> State:
    """`model.json`, with its arrays read, in the present format."""
    if document["format_version"] == 1:
        shipped = _engine_from_1(document["engine"], document["state"])
        for name, check in document["checks"].items():
            source = OTHER_HOMES if name in shipped else MARKS if check["mae"] is None else SUBMETERS
            check |= {"learnt_from": source, "mean_watts": check["mae_of_zero"]}
    return document


def _engine_from_1(name: str, state: State) -> set[str]:
    """Rewrite an engine's state in place, and return the appliances that it learnt from other homes."""
    if name == "joined":
        taught, kept = state["engines"]
        own = {one if isinstance(one, str) else one["name"] for one in taught["state"]["appliances"]}
        return _engine_from_1(kept["name"], kept["state"]) - own
    if name != "shipped":
        return set()
    for profile in (state["profiles"] or {}).values():
        profile["is_owned"] = False
    return {one["name"] for one in state["trees"]["appliances"]}
