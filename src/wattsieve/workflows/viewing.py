"""A split as a short table, and as plots."""

import operator
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import TYPE_CHECKING, Unpack, overload

import numpy as np
import pandas as pd

from wattsieve.appliances.catalogue import shipped_columns
from wattsieve.appliances.names import appliance_list, canonical_name, display_name
from wattsieve.core import plots
from wattsieve.core.arrays import Doubles, Floats, Ints
from wattsieve.core.errors import InputError
from wattsieve.core.recording import DAY_S, REMAINDER, is_input
from wattsieve.models.verdicts import Judgement, worst
from wattsieve.readings.keywords import Listed, Options, read_options, takes_options, with_commas
from wattsieve.readings.series.grid import typed_time_ms
from wattsieve.readings.sources import Source
from wattsieve.readings.time.zones import require_zone
from wattsieve.workflows.predictions import Watts, names_a_part, numbers, paired, period_of, watts_table, zone_of
from wattsieve.workflows.reading import read
from wattsieve.workflows.splitting import UNSPLIT

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SPLIT, _REST = "the split", "everything else"
# About one for each pixel.
_MOST_STEPS = 800
_MEANS = {60: "a minute", 300: "5 minutes", 900: "15 minutes", 3600: "an hour", DAY_S: "a day", 7 * DAY_S: "a week"}
_Layer = tuple[str, Floats | Doubles]


def summarise(split: pd.DataFrame) -> pd.DataFrame:
    """Each part's energy in a split, with how far to trust it.

    - `split`: what `disaggregate` or `read` returned, or a span of its rows. The verdicts are those of the whole.

    Returns a row for each part that used energy, the largest first and `other` last. It has the `kwh`, their `share`
    of the home's use, the `verdict` with its `reason`, and a found load's `description`.
    """
    table = numbers(watts_table(split, _SPLIT), _SPLIT)
    parts, use = {name: table[name].to_numpy() for name in (*_ranked(table), REMAINDER) if name in table}, _use(table)
    if REMAINDER in table and _total(unsplit := np.where(np.isnan(parts[REMAINDER]), use, np.nan)):
        parts[UNSPLIT] = unsplit
    rows_s = period_of(table)
    period_s = table.attrs.get("period_s", rows_s or float("nan"))
    # Such rows may be means, sums or samples.
    if rows_s and rows_s != period_s:
        raise InputError("split_resampled", period_s=period_s, rows_s=rows_s)
    is_known = ~np.isnan(use)
    kwh = pd.Series({name: _total(watts) for name, watts in parts.items()}, dtype=float) * period_s / 3.6e6
    share = np.array([_total(watts[is_known]) for watts in parts.values()]) / (_total(use) or float("nan"))
    words = {"verdict": "verdicts", "reason": "reasons", "description": "loads"}
    columns = {column: [table.attrs.get(key, {}).get(name, "") for name in kwh.index] for column, key in words.items()}
    return pd.DataFrame({"kwh": kwh, "share": share, **columns}).rename_axis("part")


def _total(watts: Floats | Doubles) -> float:
    return float(watts.sum(dtype=np.float64, where=~np.isnan(watts)))


def _use(table: pd.DataFrame) -> Doubles:
    """The home's watts, with NaN where the table does not show them."""
    # A split's mains is already the use, and a meter's is net of solar and a battery.
    is_split = "verdicts" in table.attrs or REMAINDER in table
    supplies = [] if is_split else [name for name in ("solar", "battery") if name in table]
    use = table.reindex(columns=["mains", *supplies]).to_numpy().sum(axis=1, dtype=np.float64)
    if "mains_use" in table:
        use = np.where(table["mains_use"].isna(), use, table["mains_use"])
    return np.where(use >= 0, use, np.nan)


def _ranked(table: pd.DataFrame) -> list[str]:
    """The appliances that used energy, the largest first."""
    names = [name for name in table.columns if not is_input(name) and name != REMAINDER]
    # A table that wattsieve did not make may hold other things.
    if "period_s" not in table.attrs and table.shape[1] > 1:
        names = list(filter(names_a_part, names))
    sums = pd.Series({name: _total(table[name].to_numpy()) for name in names}, dtype=float)
    sums = sums.drop(table.attrs.get("switches", []), errors="ignore")
    return list(sums[sums > 0].sort_values(ascending=False).index)


@overload
def plot(
    split: Watts, *, ax: "Axes | None" = None, appliances: Listed = None, **options: Unpack[Options]
) -> "Axes": ...
@overload
def plot(split: Watts, truth: Source, *, appliances: Listed = None, **options: Unpack[Options]) -> list["Axes"]: ...
@takes_options
def plot(
    split: Watts,
    truth: Source | None = None,
    *,
    ax: "Axes | None" = None,
    appliances: Listed = None,
    **options: Unpack[Options],
) -> "Axes | list[Axes]":
    """Plot a split's parts over time, or each appliance's estimate against its submeter.

    - `split`: what `disaggregate` or `read` returned, some of its rows, or any predictions that `score` takes.
    - `truth`: measured watts, as for `score`. The plot covers the time that both do.
    - `ax`: the Matplotlib axes for the parts. By default, and always with `truth`, a new figure is made.
    - `appliances`: the only ones to draw. By default the seven largest parts are, or all that `truth` has too.
    - `options`: reading options, such as `start`, `end` and `zone`. They are for `truth` if it is given.

    Returns the axes, or with `truth` a list of one for each appliance. A long span is drawn as means, in watts.
    """
    attrs = split.attrs if isinstance(split, pd.DataFrame | pd.Series) else {}
    verdicts = {**attrs.get("verdicts", {}), "solar": (attrs.get("solar") or {}).get("verdict")}
    if truth is not None:
        if ax is not None:
            raise InputError("axes_with_truth")
        true, estimate = paired(truth, split, read_options(options, appliances))
        return _against(true, estimate, {**_machines(split, estimate.columns), **verdicts})
    table = numbers(_chosen_rows(split, options), _SPLIT)
    return _parts(table, appliance_list(with_commas(appliances) or ""), verdicts, ax)


def _machines(split: Watts, names: Iterable[str]) -> dict[str, str]:
    """The verdicts of the machines that `heating` and `cooling` stand for: the worst of those that were found."""
    if not isinstance(split, pd.DataFrame):
        return {}
    found = {name: one for name, one in split.attrs.get("verdicts", {}).items() if name in split and split[name].any()}
    return {
        kind: worst(judged).verdict
        for kind in map(canonical_name, names)
        if (judged := [Judgement(found[part]) for part in shipped_columns(kind) if part in found])
    }


def _chosen_rows(split: Watts, options: Options) -> pd.DataFrame:
    """A table is only cut, unless the options need more: `read` drops estimated solar, and takes a series for mains."""
    if not isinstance(split, pd.DataFrame | pd.Series) or options.keys() - {"start", "end", "zone"}:
        return watts_table(read(split.to_frame() if isinstance(split, pd.Series) else split, **options), _SPLIT)
    reading = read_options(options)
    zone = reading.zone and require_zone(reading.zone)
    table = watts_table(split, _SPLIT, zone or "UTC")
    if zone:
        table = table.tz_convert(zone)
        table.attrs["zone"] = zone
    for name, is_kept in (("start", operator.ge), ("end", operator.lt)):
        if (bound := getattr(reading, name)) is not None:
            bound_ms = typed_time_ms(bound, name, require_zone(str(zone_of(table))), None)
            table = table.loc[is_kept(table.index, pd.Timestamp(bound_ms, unit="ms", tz="UTC"))]
    if table.empty:
        raise InputError("nothing_to_plot")
    return table


def _label(name: str, verdicts: Mapping[str, str]) -> str:
    verdict = verdicts.get(canonical_name(name))
    return f"{display_name(name)} ({verdict})" if verdict else display_name(name)


def _parts(table: pd.DataFrame, listed: list[str], verdicts: Mapping[str, str], ax: "Axes | None") -> "Axes":
    columns = {canonical_name(name): name for name in table.columns}
    if unknown := [name for name in listed if name not in columns]:
        raise InputError("column_unknown", unknown=", ".join(unknown), known=", ".join(table.columns))
    drawn = [columns[name] for name in listed] or _ranked(table)[: plots.MOST_COLOURS]
    lines = [name for name in ("mains", "solar") if name in table and not listed]
    layers = [(name, table[name].to_numpy()) for name in drawn]
    stacked: Iterable[_Layer] = layers
    if "mains" in lines and REMAINDER in table:
        stacked = _up_to_mains((layer for layer in layers if layer[0] != _REST), table["mains"].to_numpy())
        drawn = [*(name for name in drawn if name != _REST), _REST]
        lines.remove("mains")
    if not (drawn or lines):
        raise InputError("nothing_to_plot")
    edges, means, words = _means(chain(stacked, ((name, table[name].to_numpy()) for name in lines)), table)
    axes = ax or plots.panels(1, 3.4)[0]
    plots.stack(axes, edges, means[drawn].rename(columns=lambda name: _label(name, verdicts)), _REST)
    for name in lines:
        plots.line(axes, edges, means[name], _label(name, verdicts), "0.2" if name == "mains" else "goldenrod")
    plots.finish(axes, words, "W")
    return axes


def _up_to_mains(layers: Iterable[_Layer], mains: Floats | Doubles) -> Iterator[_Layer]:
    """A split's parts add up to its mains, so the top of the stack is the mains, and it has the mains' gaps."""
    left, is_gap = mains.astype(np.float64), np.isnan(mains)
    for name, watts in layers:
        watts = np.where(np.isnan(watts), 0, watts)
        watts[is_gap] = np.nan
        left -= watts
        yield name, watts
    yield _REST, np.maximum(left, 0, out=left)


def _against(true: pd.DataFrame, estimate: pd.DataFrame, verdicts: Mapping[str, str]) -> list["Axes"]:
    predicted = estimate.index[estimate.notna().any(axis=1)]
    if predicted.empty:
        raise InputError("nothing_to_plot")
    true, estimate = (table.loc[predicted[0] : predicted[-1]] for table in (true, estimate))
    panels = plots.panels(estimate.shape[1], 1.5)
    for axes, name in zip(panels, estimate.columns, strict=True):
        # As in `score`, so that both means are over the same rows.
        guess = estimate[name].fillna(0).where(true[name].notna())
        edges, means, words = _means([("measured", true[name].to_numpy()), ("estimated", guess.to_numpy())], true)
        plots.stack(axes, edges, means[["measured"]], "measured")
        plots.line(axes, edges, means["estimated"], "estimated", "C0")
        plots.finish(axes, _label(name, verdicts), "W", has_legend=axes is panels[0])
        axes.label_outer()
    panels[0].set_title(words, loc="right", fontsize="medium")
    return panels


def _means(layers: Iterable[_Layer], table: pd.DataFrame) -> tuple[pd.DatetimeIndex, pd.DataFrame, str]:
    """The edges of steps that are few enough to draw, the means between them, and their length in words.

    The `layers` are on the rows of `table`.
    """
    period_s, span_s = period_of(table) or 60, (table.index[-1] - table.index[0]).total_seconds()
    steps = [period_s, *(seconds for seconds in _MEANS if seconds > period_s)]
    step_s = next((seconds for seconds in steps if span_s / seconds <= _MOST_STEPS), steps[-1])
    is_averaged = step_s != period_s
    edges = _edges(pd.DatetimeIndex(table.index[[0, -1]]).tz_convert(zone_of(table)), step_s, is_averaged)
    starts = edges[:-1]
    bounds = table.index.searchsorted(edges)
    has_rows = np.diff(bounds) > 0
    means = pd.DataFrame({name: _means_from(bounds[:-1][has_rows], watts) for name, watts in layers}, starts[has_rows])
    return edges, means.reindex(starts), f"Means over {_MEANS[int(step_s)]}" if is_averaged else ""


def _edges(ends: pd.DatetimeIndex, step_s: float, from_midnight: bool) -> pd.DatetimeIndex:
    """The edges of the steps that hold both `ends`. They count from the first, or from its local midnight."""
    (first, last), step = ends.tz_convert("UTC"), pd.Timedelta(milliseconds=round(step_s * 1000))
    if from_midnight:
        first_day, last_day = ends.tz_localize(None).normalize()
        days = pd.date_range(first_day, last_day + step, freq=f"{max(step.days, 1)}D")
        # Days follow the local clock, which in some zones skips or repeats midnight.
        midnights = days.tz_localize(ends.tz, ambiguous=np.ones(len(days), bool), nonexistent="shift_forward")
        if step.days:
            return midnights
        first -= (first - midnights[0]) % step
    return pd.date_range(first, last + step, freq=step).tz_convert(ends.tz)


def _means_from(firsts: Ints, watts: Floats | Doubles) -> Doubles:
    """The mean of the readings from each of the rows `firsts` up to the next."""
    is_known = ~np.isnan(watts)
    counts = np.add.reduceat(is_known, firsts, dtype=np.int32)
    return np.asarray(
        np.add.reduceat(np.where(is_known, watts, np.float64(0)), firsts) / np.where(counts, counts, np.nan)
    )
