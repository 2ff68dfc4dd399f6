"""The features of smart-meter rows, by name. A model stores the names that its trees read."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from wattsieve.core.arrays import Floats, Int16s, Int32s
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.engines.interval.charging import Charger, charging_features
from wattsieve.engines.interval.degree_days import DegreeDays
from wattsieve.engines.interval.home import CAR, CLIMATE, UNKNOWN, Home, level_of
from wattsieve.engines.interval.timeline import FILLING_DAYS, SLOTS, Timeline, per_mille
from wattsieve.engines.network.seasons import warmth
from wattsieve.signal import windows
from wattsieve.signal.sparse import Events

# A value for each row, or one for them all.
Features = dict[str, Int32s]
# Gaps are filled, and then a pass looks a week each way at values that look half a day each way.
FIRST_REACH_S = (FILLING_DAYS + 8) * DAY_S
SECOND_REACH_S = FIRST_REACH_S + 8 * DAY_S
# The commonest chargers draw 16 A or 32 A.
_CHARGER_WATTS = (3500, 7200)
_LONGEST_RUN_HOURS = 12
_TELLING = (
    "period", "least_step", "same_time_7_ratio", "same_time_12_ratio", "yesterday", "day_in_week", "roughness_3h",
    "week_over_mildest", "floor_1h_ratio", "floor_4h_ratio", "week_95_ratio", "home_use_peak_by_level",
    "home_excess_peak_by_level", "home_since_night_by_slot", "busy_mild_time", "run_3500_fit", "run_7200_fit",
)  # fmt: skip
_TELLING_OF_A_LOAD = ("run_fit", "run_best_end", "run_minutes", "run_worse_edge", "edge_above", "between", "168h")


def table_of(features: Features, names: Sequence[str], length: int) -> Int16s:
    """Features × rows, as trees read them."""
    table = np.empty((len(names), length), np.int16)
    for row, name in zip(table, names, strict=True):
        np.minimum(np.maximum(features[name], -(2**15)), 2**15 - 1, out=row, casting="unsafe")
    return table


def local_features(block: Recording) -> Features:
    """Each row's watts beside those of the hours and days around it, and the temperature."""
    time = Timeline(block)
    watts = time.filled(block.consumption)
    steps = {rows: watts - windows.shifted(watts, rows) for rows in (-3, -2, -1, 1, 2, 3)}
    features = {"watts": watts, "period": np.array([block.period_s // 60], np.int32)}
    features |= {f"step_{rows}": step for rows, step in steps.items()}
    sizes = np.abs(steps[-1]), np.abs(steps[1])
    features |= {"least_step": per_mille(np.minimum(*sizes), watts), "most_step": per_mille(np.maximum(*sizes), watts)}
    floors = {hours: windows.opening(watts, time.rows(hours) + 1) for hours in (0.5, 1, 2, 4, 8, 16)}
    features |= {f"above_{hours}h": watts - floor for hours, floor in floors.items()}
    features |= {f"plateau_{hours}h": floors[hours] - floors[16] for hours in (1, 2, 4)}
    features |= {f"dip_{hours}h": windows.closing(watts, time.rows(hours) + 1) - watts for hours in (1, 4)}
    for hours in (2, 6):
        features[f"rise_{hours}h"] = watts - windows.lowest(watts, time.rows(hours), 0)
        features[f"fall_{hours}h"] = watts - windows.lowest(watts, 0, time.rows(hours))
    levels = {f"floor_{hours}h": floors[hours] for hours in (1, 4, 16)}
    levels |= {f"mean_{hours}h": time.around(watts, hours) for hours in (3, 8, 24, 168)}
    levels |= {f"day_{percent}": time.percentile(watts, percent, 24) for percent in (25, 50, 80)}
    levels |= {f"week_{percent}": time.percentile(watts, percent, 168) for percent in (3, 25, 50, 75, 95)}
    same_time = time.same_time(watts, 7)
    levels |= {f"same_time_{rank}": same_time[rank] for rank in (0, 3, 7, 12)}
    features |= levels | {f"{name}_ratio": per_mille(level, watts) for name, level in levels.items()}
    features |= {f"above_{name}": watts - levels[name] for name in ("day_25", "day_50", "same_time_3", "same_time_7")}
    features |= {
        "before": per_mille(time.mean(watts, 5, 0), watts),
        "after": per_mille(time.mean(watts, 0, 5), watts),
        "yesterday": per_mille(time.days_away(watts, -1), watts),
        "tomorrow": per_mille(time.days_away(watts, 1), watts),
        "day_in_week": per_mille(levels["mean_24h"], levels["mean_168h"]),
        "time_in_week": per_mille(same_time[7], levels["mean_168h"]),
        "timer_rise": same_time[3] - windows.lowest(same_time[3].copy(), time.rows(3), 0),
        "timer_fall": same_time[3] - windows.lowest(same_time[3].copy(), 0, time.rows(3)),
        "flat_tops": per_mille(time.around(np.minimum(*sizes), 168), time.around(np.maximum(*sizes), 168)),
    }
    for hours in (3, 24, 168):
        features[f"roughness_{hours}h"] = per_mille(time.around(sizes[0], hours), levels[f"mean_{hours}h"])
    for level in _CHARGER_WATTS:
        features |= {f"run_{level}_{name}": one for name, one in _run_features(time, watts, level).items()}
    return features | _temperatures(time, levels["mean_24h"])


def _run_features(time: Timeline, watts: Int32s, level: int) -> Features:
    """How well each row fits within a run of a constant load of `level` watts."""
    limit, cannot_hold, sides = time.rows(_LONGEST_RUN_HOURS), watts < 0.95 * level, []
    for way in (1, -1):
        use = watts[::way].copy()
        # A load that starts within a row takes two rows to rise.
        rises = per_mille(use - windows.shifted(use, -2), level)
        held = windows.rows_since(cannot_hold[::way].copy(), limit)
        fit, rows = np.maximum(1000 - np.abs(rises - 1000), 0) * (held > 0), 1
        while rows < limit:
            fit = np.maximum(fit, windows.shifted(fit, -rows) * (held > rows))
            rows *= 2
        edge = Events.of(rises, np.abs(rises) > 700).nearest(limit, False)(np.arange(len(rises)))
        sides.append([one[::way] for one in (fit, held, edge)])
    (start, since, before), (stop, until, after) = sides
    fit = np.minimum(start, stop)
    return {
        "fit": fit,
        "best_end": np.maximum(start, stop),
        "fit_beside": np.maximum(windows.shifted(fit, -1), windows.shifted(fit, 1)),
        "minutes": (since + until) * (time.block.period_s // 60),
        "worse_edge": np.minimum(before, after),
        "better_edge": np.maximum(before, after),
    }


def _temperatures(time: Timeline, daily_watts: Int32s) -> Features:
    """In tenths of a degree, and `UNKNOWN` in a row with no temperature."""
    names = ("celsius", "celsius_6h", "celsius_24h", "celsius_week", "celsius_anomaly", "follows_celsius")
    celsius = time.block.temperature
    if (is_unknown := np.isnan(celsius)).all():
        return dict.fromkeys(names, np.array([UNKNOWN], np.int32))
    tenths, known = windows.to_whole(10 * np.nan_to_num(celsius)), 1000 * (~is_unknown).astype(np.int32)

    def mean(before: float, after: float) -> Int32s:
        return 1000 * time.mean(tenths, before, after) // np.maximum(time.mean(known, before, after), 1)

    day, week = mean(16, 8), mean(84, 84)
    change = per_mille(daily_watts, time.around(daily_watts, 168)) - 1000
    follows = time.around(np.sign(day - week) * change * ~is_unknown, 168)
    values = (tenths, mean(6, 0), day, week, day - week, follows)
    return {name: np.where(is_unknown, UNKNOWN, one) for name, one in zip(names, values, strict=True)}


def _looked_up(home: Home, time: Timeline, local: Features) -> Features:
    levels = {"use": level_of(local["watts"]), "excess": level_of(local["above_8h"])}

    def values(name: str, table: Int32s) -> Int32s:
        if name.endswith("_by_level"):
            return table.take(levels["excess" if name.startswith("excess") else "use"], mode="clip")
        return table.take(time.slots, mode="clip") if name.endswith("_by_slot") else table[:1]

    return {f"home_{name}": values(name, table) for name, table in home.items() if not name.endswith("_table")}


def first_features(block: Recording, use: Home) -> Features:
    """`local_features`, and each row beside the whole home's `use`."""
    local = local_features(block)
    features = local | _looked_up(use, Timeline(block), local)
    watts, daily, mild = local["watts"], local["mean_24h"], features["home_mild_by_slot"]
    for name in ("usual_by_slot", "mild_by_slot", "percentile_10", "percentile_97", "use_middle"):
        features[f"{name}_ratio"] = per_mille(features[f"home_{name}"], watts)
    features |= {
        "excess_middle_ratio": per_mille(use["excess_middle"], local["above_8h"]),
        "day_over_mildest": per_mille(use["mildest_week"], daily),
        "week_over_mildest": per_mille(use["mildest_week"], local["mean_168h"]),
        "floor_over_mildest": per_mille(use["percentile_10"], local["day_25"]),
        "time_over_mildest": per_mille(mild, local["same_time_7"]),
        "busy_time": per_mille(features["home_usual_by_slot"], use["mean"]),
        "busy_mild_time": per_mille(mild, use["mildest_week"]),
    }
    terms = (
        float(use[f"weather_{name}"][0]) for name in ("base", "heating", "cooling", "heating_below", "cooling_above")
    )
    need = windows.to_whole(DegreeDays(*terms).watts(local["celsius_24h"] / 10).sum(axis=0))
    timed_need = need * (features["home_weather_slope_by_slot"] / 1000)
    features |= {
        "weather_need": need,
        "weather_day": per_mille(need, daily),
        "weather_row": per_mille(timed_need, watts),
    }
    # Where a row has no temperature, or the home too few, the trees see no weather at all.
    is_unknown = (local["celsius"] == UNKNOWN) | (use["weather_base"] == UNKNOWN)
    of_weather = [name for name in features if "weather" in name or "celsius" in name]
    return features | {name: np.where(is_unknown, UNKNOWN, features[name]) for name in of_weather}


def second_features(block: Recording, first: Features, shares: Mapping[str, Floats], parts: Home) -> Features:
    """`first`, and each row beside the first pass's `shares` around it and the whole home's `parts`."""
    time, watts = Timeline(block), first["watts"]
    features = first | _looked_up(parts, time, first)
    found = {name: windows.to_whole(share * watts) for name, share in shares.items()}
    rest = np.maximum(watts - sum(found.values()), 0)
    same_time = time.same_time(rest, 5)[5]
    for name, level in {"3h": time.around(rest, 3), "24h": time.around(rest, 24), "same_time": same_time}.items():
        features[f"rest_{name}_ratio"] = per_mille(level, watts)
    features["rest_usual_ratio"] = per_mille(features["home_rest_by_slot"], watts)
    for name, own in found.items():
        share, level = windows.to_whole(1000 * shares[name]), parts[f"{name}_level"]
        before, after = windows.shifted(own, -1), windows.shifted(own, 1)
        figures = {
            "share": share,
            "watts": own,
            "before": per_mille(before, level),
            "after": per_mille(after, level),
            "beside": per_mille(np.maximum(before, after), watts),
            "between": per_mille(np.minimum(before, after), watts),
            "most_near": windows.highest(share, time.rows(2), time.rows(2)),
            "level_ratio": per_mille(level, watts),
            "room": per_mille(watts - same_time, level),
            "rise_ratio": per_mille(first["above_day_25"], np.abs(parts[f"{name}_rise"])),
            "same_time": per_mille(time.same_time(own, 3)[3], watts),
        }
        edge = int(parts[f"{name}_edge"][0])
        figures |= {f"run_{figure}": one for figure, one in _run_features(time, watts, edge).items()}
        figures |= {
            "edge_ratio": per_mille(edge, watts),
            "edge_room": per_mille(watts - same_time, edge),
            "edge_above": per_mille(first["above_8h"], edge),
            "edge_step": per_mille(np.maximum(first["step_-1"], first["step_1"]), edge),
            "edge_drop": per_mille(np.minimum(first["step_-1"], first["step_1"]), edge),
        }
        figures |= {f"{hours}h": per_mille(time.around(own, hours), first[f"mean_{hours}h"]) for hours in (3, 24, 168)}
        features |= {f"{name}_{figure}": values for figure, values in figures.items()}
    charging = charging_features(time, watts, Charger.from_tables(parts))
    features |= {f"session_{name}": values for name, values in charging.items()}
    # In few steps, so that the trees cannot tell one remix from another by them.
    features |= {
        "session_sureness": parts["charger_sureness"] // 150,
        "session_agreement": parts["charger_agreement"] // 150,
        "session_hours": np.minimum(parts["charger_minutes"] // 60, 4),
        "session_other_edge": np.digitize(parts[f"{CAR}_edge"] / parts["charger_watts"], (0.9, 1.1)).astype(np.int32),
    }
    return features | _season_features(time, found[CLIMATE], features)


def presence_features(second: Features, loads: Iterable[str]) -> Features:
    """One row for a whole home: its own figures, and what the rows that seem to be each load's are like."""
    features = {name: one[:1] for name, one in second.items() if is_of_whole_home(name)}
    for load in loads:
        weights = second[f"{load}_watts"].astype(np.float32) * second[f"{load}_share"] + 1
        weights /= weights.sum()
        for name in (*_TELLING, *(f"{load}_{figure}" for figure in _TELLING_OF_A_LOAD)):
            features[f"{load}_mean_{name}"] = windows.to_whole(np.sum(weights * second[name], keepdims=True))
    return features


def is_of_whole_home(feature: str) -> bool:
    """Whether a feature has one value for a whole home."""
    return feature.startswith("home_") and "_by_" not in feature


def most_watts(load: str, features: Features) -> Int32s:
    """The watts of each row of which the second pass gives a load's share. A charger draws no more than its level."""
    if load != CAR:
        return features["watts"]
    return np.minimum(features["watts"], features["home_charger_watts"] * 103 // 100)


def _season_features(time: Timeline, climate: Int32s, features: Features) -> Features:
    """What tells cooling from heating: when it runs, counted from the household's night, and the time of year."""
    angles = 2 * np.pi / SLOTS * features["home_since_night_by_slot"]
    total, result = time.around(climate, 240), {}
    for cycles in (1, 2):
        for wave in (np.cos, np.sin):
            weighted = windows.to_whole(climate * wave(cycles * angles))
            result[f"season_{wave.__name__}_{cycles}"] = per_mille(time.around(weighted, 240), total)
    summer = windows.to_whole(100 * warmth(time.block.seconds // 60, 1))
    return result | {
        "season_swing": windows.to_whole(np.hypot(result["season_cos_1"], result["season_sin_1"])),
        "season_watts": total,
        "season_height": per_mille(total, features[f"home_{CLIMATE}_top_day"]),
        "season_north": summer,
        "season_here": summer * int(np.sign(time.block.latitude or 0)),
    }
