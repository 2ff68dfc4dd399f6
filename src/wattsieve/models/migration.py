"""Model files of earlier formats, rewritten as the present one. Nothing else knows of earlier formats."""

import json
from importlib import resources

from wattsieve.engines.state import State

# Format 1 kept a second set of trees for readings at least this far apart.
_SLOW_FROM_S, _SLOWEST_S = 40, 300


def migrate(document: State) -> State:
    """`model.json`, with its arrays read, in the present format."""
    if document["format_version"] != 1:
        return document
    # The feature ids and the decoder settings that format 1 left to the code of its day.
    implied = json.loads((resources.files(__package__) / "format1.json").read_text("utf-8"))
    engines = _engines(document["engine"], document["state"], implied)
    taught = () if document["engine"] == "shipped" else engines[0].get("taught", engines[0])["appliances"]
    for name, check in document["checks"].items():
        source = "other homes" if name not in taught else "marks" if check["mae"] is None else "submeters"
        check |= {"learnt_from": source, "mean_watts": check["mae_of_zero"], "period_s": document["period_s"]}
    return document | {"routes": [{"engine": engine, "checks": document["checks"]} for engine in engines]}


def _engines(name: str, state: State, implied: State) -> list[State]:
    """The state of an engine for each range of periods."""
    if name == "joined":
        taught, (kept,) = (_engines(one["name"], one["state"], implied) for one in state["engines"])
        return [{"name": name, "taught": one, "kept": kept} for one in taught]
    if name == "shipped":
        engine, profiles = _engines("context", state["trees"], implied)[0], state["profiles"] or {}
        absent = implied["absent"] if profiles else None
        decoders = [_shipped_decoder(one, profiles.get(one, absent), implied) for one in engine["learnt"]]
        return [engine | {"appliances": list(profiles or engine["learnt"]), "decoders": decoders}]
    if name != "context":
        for view in state.get("extractors") or [state["rules"]]:
            view["reads"] = [implied["ids_by_words"][words] for words in view["reads"]]
        return [state | {"name": name, "periods": {"finest_s": state["period_s"], "slowest_s": _SLOWEST_S}}]
    if "slow" not in state:
        return [_context(state, state["appliances"], (state["period_s"], _SLOWEST_S), implied)]
    return [
        _context(state, state["appliances"], (state["period_s"], _SLOW_FROM_S - 1), implied),
        _context(state, state["slow"], (_SLOW_FROM_S, _SLOWEST_S), implied),
    ]


def _context(state: State, learnt: list[State], periods: tuple[int, int], implied: State) -> State:
    names, features, decoders = [one["name"] for one in state["appliances"]], implied["features"], []
    for one in learnt:
        habits, caution = one["habits"], one["caution"]
        small, large = caution if isinstance(caution, list) else (caution, caution)
        one["stats"] = habits | {"standby_watts": habits["standby"], "on_watts": habits["threshold"]}
        one["own_steps"] = one["claims"]
        thresholds = {"small_threshold": 500 + small, "large_threshold": 350 + large}
        decoders.append({"name": "threshold", "standby_watts": habits["standby"], "large_watts": 500, **thresholds})
    # A list among the ids stands for those features of each further input in turn.
    groups = [
        [item] if isinstance(item, str) else [f"{name}.{one}" for name in state["inputs"][1:] for one in item]
        for item in features["context"]
    ]
    return {
        "name": "context",
        "appliances": names,
        "periods": {"finest_s": periods[0], "slowest_s": periods[1]},
        "inputs": state["inputs"],
        "features": features | {"context": [one for group in groups for one in group]},
        "contests": implied["contests"],
        "learnt": dict(zip(names, learnt, strict=True)),
        "decoders": decoders,
    }


def _shipped_decoder(name: str, profile: State | None, implied: State) -> State:
    rhythm = profile and profile["rhythm"]
    profile = profile and profile | {"has_rhythm": bool(rhythm), "is_owned": False}
    if rhythm:
        return {**implied["rhythm"], **rhythm, "profile": profile, "watts": min(rhythm["watts"], 500)}
    return {**implied["pulse"], "profile": profile, "prior": implied["priors"][name]}
