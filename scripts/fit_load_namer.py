"""Fit the fuzzy rules that say what a found load looks like, and compare them with other ways to name it.

    python scripts/fit_load_namer.py

The rules learn from simulated devices, and from the submeters in the folder that WATTSIEVE_DATA names. Run alone, this
scores each method on recorded devices, with their homes left out. build_shipped_model.py ships the rules.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from math import inf
from typing import NamedTuple

import numpy as np
import pandas as pd
from public_homes import data_folder
from shipped import household, large_loads, other_loads
from shipped.drawing import Draw
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GroupKFold

from wattsieve.appliances.usage import Usage
from wattsieve.appliances.usage_words import HEATING_OR_COOLING, kind_words, length_words, rate_words, watts_words
from wattsieve.core.recording import DAY_S, REMAINDER, Recording
from wattsieve.engines.found.following import Level, Scene, at_working_period
from wattsieve.engines.found.naming import FEATURES, Namer, rule_inputs
from wattsieve.engines.found.search import LEAST_RUNS, LEAST_WATTS, TOLERANCE
from wattsieve.fuzzy.classifier import EvolvedFuzzyClassifier
from wattsieve.readings.sources import read_recording

_HOUSEHOLD = ("tumble_dryer", "oven", "shower", "kettle", "microwave", "dishwasher", "washing_machine", "fridge")
_NAMED = [
    (HEATING_OR_COOLING, large_loads.heating),
    (HEATING_OR_COOLING, large_loads.cooling),
    ("water_heater", large_loads.water_heater),
    ("car_charger", large_loads.car_charger),
    ("pump", other_loads.pump),
    *((name, getattr(household, name)) for name in _HOUSEHOLD),
]
_UNNAMED = [one for one in other_loads.OTHER_LOADS if one not in (other_loads.pump, other_loads.standby)]
_RECORDED_KINDS = {
    **{name: name for name in (*_HOUSEHOLD, "water_heater")},
    **dict.fromkeys(["heat_pump", "air_conditioner", "space_heater", "heater"], HEATING_OR_COOLING),
    **dict.fromkeys(["coffee_maker", "hair_dryer", "iron", "stove", "toaster", "vacuum_cleaner", "furnace"], REMAINDER),
    "freezer": "fridge",
    "well_pump": "pump",
}
# The hand-set ranges that these rules replaced: watts, minutes a run and runs a day. The first match names a load.
_RANGES = [
    ("shower", (6500, 12_000), (1, 30), (0, 12)),
    ("car_charger", (1300, 25_000), (100, inf), (0, 2.5)),
    (HEATING_OR_COOLING, (500, 6000), (3, inf), (15, inf)),
    ("water_heater", (2600, 6500), (10, inf), (0, 15)),
    ("water_heater", (12_000, 40_000), (0, 100), (0, inf)),
    ("kettle", (1700, 3300), (0, 5), (0, 15)),
    ("oven", (1500, 6500), (0, 25), (0, inf)),
    (HEATING_OR_COOLING, (900, inf), (10, inf), (0, inf)),
    ("pump", (0, 1500), (1, inf), (3, inf)),
]
_CONDITIONS: dict[str, Callable[[float], str]] = {
    "run_s": lambda seconds: f"a run lasts about {length_words(seconds)}",
    "burst_s": lambda seconds: f"it stays on for about {length_words(seconds)} at a time",
    "runs_a_day": lambda runs: f"it runs about {rate_words(runs)}",
    "duty": lambda duty: f"it is on for about {round(duty, 1):.0%} of a run",
    "hours_spread": lambda hours: f"its use spreads over about {hours:.0f} hours of the day",
}
_DEVICES, _WEEKS_OF_A_DEVICE, _RECORDED_WEIGHT = 200, 4, 3
_RULES, _CONDITIONS_SHOWN = 40, 3
# The share of the names given to new simulated devices that must be right, and of those that must lie near enough.
_PRECISION, _NEAR_SHARE = 0.93, 0.99


class Example(NamedTuple):
    kind: str
    home: str
    usage: Usage


def as_found(device: Recording) -> Usage | None:
    """A device's usage as the search would see it, or None if it would not be found even alone."""
    device = at_working_period(device)
    if not np.nanmax(device.mains, initial=0) > LEAST_WATTS:
        return None
    floor = float(np.nanquantile(device.mains, 0.02))
    above = np.maximum(device.mains - floor, 0)
    if not (above > LEAST_WATTS).any():
        return None
    level = Level(Usage.of(np.where(above > LEAST_WATTS, above, 0), device).watts, TOLERANCE)
    scene = Scene.of(device, np.zeros(len(device), np.float32), floor)
    watts = scene.watts(level, device)
    return Usage.of(watts, device) if len(scene.pulses(level)) >= LEAST_RUNS and watts.any() else None


def simulated(seed: int, devices: int) -> Iterator[Example]:
    """`devices` of each named kind, and half as many of each other load, read every 30 s to 5 minutes."""
    plans = [*_NAMED * devices, *[(REMAINDER, one) for one in _UNNAMED] * (devices // 2)]
    for number, (kind, simulator) in enumerate(plans):
        draw = Draw([seed, number])
        draw.american, factor = draw.chance(0.4), draw.pick([5, 10, 50], [6, 4, 0.5])
        watts = simulator(draw).reshape(-1, factor).mean(axis=1).astype(np.float32)
        if usage := as_found(Recording(0, 6 * factor, {"mains": watts})):
            yield Example(kind, "", usage)


def recorded() -> Iterator[Example]:
    """Up to four weeks of each recorded device, one example a week."""
    homes, signatures = [], data_folder() / "signatures"
    for path in sorted((data_folder() / "homes").rglob("*.parquet")):
        homes.append((path.stem.split("_")[0], read_recording(path)))
    for home, period_s in (("ampds", 60), ("eco1", 6)):
        table = pd.read_parquet(signatures / f"{home}_{period_s}s.parquet")
        homes.append((home, Recording(0, period_s, {name: table[name].to_numpy("f") for name in table})))
    plugs = pd.read_parquet(signatures / "tracebase_6s.parquet").groupby(["appliance", "device"], observed=True)
    homes += [("tracebase", Recording(0, 6, {name: rows["watts"].to_numpy("f")})) for (name, _), rows in plugs]
    for home, recording in homes:
        size = 7 * DAY_S // recording.period_s
        firsts = range(0, max(len(recording) - size // 2, 1), size)
        for name in filter(_RECORDED_KINDS.get, recording.appliances):
            device = recording.with_channels({"mains": recording.channels[name]})
            for first in firsts[:: -(-len(firsts) // _WEEKS_OF_A_DEVICE)]:
                if usage := as_found(device.rows(first, first + size)):
                    yield Example(_RECORDED_KINDS[name], home, usage)


def _table(examples: Sequence[Example]) -> tuple[np.ndarray, np.ndarray]:
    return rule_inputs([one.usage for one in examples]).T, np.array([one.kind for one in examples])


def _watts_range(inputs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The least and most watts of the loads that fire a rule. A rule's own width in watts can span any load."""
    watts, tail = np.exp(inputs[:, FEATURES.index("watts")]), 1 - _NEAR_SHARE
    return np.quantile(watts, [tail, 1 - tail], weights=weights, method="inverted_cdf")


def _sentence(kind: str, inputs: np.ndarray, weights: np.ndarray) -> str:
    """A rule's range of watts, and the other numbers in which the loads that fire it differ least."""
    low, typical, high = np.quantile(inputs, [0.05, 0.5, 0.95], axis=0, weights=weights, method="inverted_cdf")
    ruled_out = ((inputs < low) | (inputs > high)).mean(axis=0)
    ruled_out[FEATURES.index("watts")] = -inf
    if np.exp(typical[FEATURES.index("duty")]) > 0.85:
        ruled_out[[FEATURES.index("burst_s"), FEATURES.index("duty")]] = -inf
    shown = sorted(np.argsort(-ruled_out)[:_CONDITIONS_SHOWN])
    draws = "it draws about " + " to ".join(map(watts_words, _watts_range(inputs, weights)))
    conditions = " AND ".join([draws, *(_CONDITIONS[FEATURES[at]](float(np.exp(typical[at]))) for at in shown)])
    return f"IF {conditions} THEN " + ("it gets no name" if kind == REMAINDER else f"it looks like {kind_words(kind)}")


def fit_namer(examples: Sequence[Example], held_back: Sequence[Example]) -> Namer:
    """Rules from `examples`. The `held_back` ones set how sure the rules must be."""
    inputs, kinds = _table(examples)
    classifier = EvolvedFuzzyClassifier(_RULES, 60, 40, epochs=300, n_jobs=1, random_state=0).fit(inputs, kinds)
    base, names, chosen = classifier.rules_, classifier.classes_[classifier.order_].tolist(), classifier.predict(inputs)
    says, sentences, watts = [], [], []
    for strength in base.strengths(inputs.T):
        kind = max(names, key=lambda name, strength=strength: strength[chosen == name].sum())
        fires = strength[chosen == kind].sum() >= 1
        says.append(kind if fires else "")
        sentences.append(_sentence(kind, inputs, strength * (chosen == kind)) if fires else "")
        watts.append(_watts_range(inputs, strength * (chosen == kind)) if fires else (0, 0))
    namer = Namer(base, names, says, sentences, np.array(watts, float), 0.0, inf)

    probabilities = namer.probabilities([one.usage for one in held_back])
    said, sureness = np.array(names)[probabilities.argmax(axis=0)], probabilities.max(axis=0)
    order = np.flatnonzero(said != REMAINDER)[np.argsort(-sureness[said != REMAINDER])]
    is_right = (said == _table(held_back)[1])[order]
    last = np.flatnonzero(np.cumsum(is_right) >= _PRECISION * np.arange(1, len(order) + 1))[-1]
    distances = [namer.nearest_rule(held_back[at].usage, said[at])[1] for at in order[:last][is_right[:last]]]
    most_distance = float(np.quantile([one for one in distances if one < inf], _NEAR_SHARE, method="lower"))
    return replace(namer, least_probability=float(sureness[order[last]]), most_distance=most_distance)


def _by_ranges(usage: Usage) -> str:
    facts = usage.watts, usage.burst_s / 60, usage.runs_a_day * usage.run_s * usage.duty / usage.burst_s
    fits = (name for name, *ranges in _RANGES if all(a <= x <= b for x, (a, b) in zip(facts, ranges, strict=True)))
    return next(fits, REMAINDER)


def compare(made: list[Example], held_back: list[Example], real: list[Example]) -> pd.DataFrame:
    """Each method's scores on the recorded examples, in four folds of homes."""
    said = []
    for kept, left in GroupKFold(4).split(real, groups=[one.home for one in real]):
        examples, tested = made + [real[at] for at in kept] * _RECORDED_WEIGHT, [real[at] for at in left]
        (inputs, kinds), usages = _table(tested), [one.usage for one in tested]
        namer = fit_namer(examples, held_back)
        forest = RandomForestClassifier(100, min_samples_leaf=3, random_state=0).fit(*_table(examples))
        methods = {
            "commonest kind": pd.Series([real[at].kind for at in kept]).mode()[0],
            "hand-set ranges": list(map(_by_ranges, usages)),
            "forest": forest.predict(inputs),
            "fuzzy rules": np.array(namer.kinds)[namer.probabilities(usages).argmax(axis=0)],
            "fuzzy rules, when sure": [namer.describe(usage).looks_like or REMAINDER for usage in usages],
        }
        said.append(pd.DataFrame({"kind": kinds, **methods}))
    table = pd.concat(said, ignore_index=True)
    truth = table.pop("kind")
    is_right, is_named = table.eq(truth, axis=0), table != REMAINDER
    scores = {"right": is_right.mean(), "right, mean of kinds": is_right.groupby(truth).mean().mean()}
    return pd.DataFrame(
        scores | {"named": is_named.mean(), "right if named": (is_right & is_named).sum() / is_named.sum()}
    )


def _examples() -> tuple[list[Example], list[Example], list[Example]]:
    """Simulated examples to learn from, others to hold back, and the recorded ones."""
    return list(simulated(0, _DEVICES)), list(simulated(1, _DEVICES // 2)), list(recorded())


def shipped_namer() -> Namer:
    """The rules, fitted on everything."""
    made, held_back, real = _examples()
    return fit_namer(made + real * _RECORDED_WEIGHT, held_back)


if __name__ == "__main__":
    print(compare(*_examples()).round(2).to_string())
