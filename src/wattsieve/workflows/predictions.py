"""Score any predictions against submeters."""

import os
import re
from collections.abc import Mapping
from dataclasses import asdict, replace
from datetime import tzinfo
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd
import pyarrow as pa

from wattsieve.appliances.catalogue import shipped_columns
from wattsieve.appliances.names import appliance_list, canonical_name
from wattsieve.appliances.thresholds import on_threshold
from wattsieve.core.arrays import Ints
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.recording import DAY_S, REMAINDER, is_input
from wattsieve.readings.columns.headers import GENERIC, MAINS_ROLES, parse_header
from wattsieve.readings.containers.tables import PARQUET_SUFFIXES, reading_errors
from wattsieve.readings.keywords import Listed, Options, read_options, takes_options
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.own_outputs import is_split_frame, require_measured
from wattsieve.readings.plans.plan import Role
from wattsieve.readings.sources import FilePath, Source, read_recording
from wattsieve.scoring.metrics import score_watts

Watts = pd.DataFrame | pd.Series | FilePath
_TRUTH, _PREDICTED = "the truth", "the predictions"
# Methods that read a window lose some rows at each end. Any more, and the truth is likely of a longer span.
_MOST_BEYOND = 0.05
_TIME = re.compile(r"unix\w*|epoch|date|(date)?time(stamp)?", re.IGNORECASE)


@takes_options
def score(
    truth: Source,
    predicted: Watts,
    *,
    appliances: Listed = None,
    on_watts: float | Mapping[str, float] | None = None,
    **options: Unpack[Options],
) -> pd.DataFrame:
    """Score any method's predictions against submeters, beside always-zero.

    - `truth`: measured watts. A table or series with a time index is taken as it is, less columns such as
      `aggregate` or `temperature`. Any other source, or one with reading `options`, goes through `read`.
    - `predicted`: watts at the truth's period, as a table, a series, or a CSV or Parquet file with a column `time`.
      Its times must span 95% of the truth's rows. With no offset they are in the truth's zone, and are refused if
      they fit better as UTC. Columns are matched by name, in any usual spelling, and `heating` and `cooling` stand
      for a heat pump or an air conditioner.
    - `appliances`: the only submeters to score. By default all are, and one that is not predicted counts as 0 W.
      List `solar` to score an estimate of it.
    - `on_watts`: the watts from which an appliance is on, for all or by name, in place of the usual thresholds.

    Returns a row for each appliance, and `mean`. `mae`, `rmse` and always-zero's `mae_of_zero` and `rmse_of_zero` are
    in watts. `precision`, `recall` and `f1` are of on and off. `energy_error` is the daily error, as a share of the
    true energy. Only rows with a true reading count. `attrs["notes"]` says what had no prediction.
    """
    true, estimate = paired(truth, predicted, read_options(options, appliances), must_span=True)
    if on_watts is not None and not isinstance(on_watts, Mapping):
        on_watts = dict.fromkeys(true.columns, on_watts)
    thresholds = {canonical_name(name): watts for name, watts in (on_watts or {}).items()}
    if strays := thresholds.keys() - set(map(canonical_name, true.columns)):
        raise InputError("column_unknown", unknown=", ".join(sorted(strays)), known=", ".join(true.columns))
    days, rows = _nanoseconds(true) // (DAY_S * 10**9), {}
    for name in true.columns:
        watts, kind = true[name].to_numpy(float), canonical_name(name)
        guess = estimate[name].to_numpy(float) if name in estimate else np.zeros(len(watts))
        threshold = thresholds[kind] if kind in thresholds else on_threshold(kind, watts)
        rows[name] = asdict(score_watts(watts, guess, days, threshold))
    table = pd.DataFrame.from_dict(rows, orient="index")
    table = pd.concat([table, table.mean().to_frame("mean").T]).rename_axis("appliance")
    table.attrs["notes"] = _notes(true, estimate)
    return table


def _notes(true: pd.DataFrame, estimate: pd.DataFrame) -> list[str]:
    absent = [name for name in true.columns if name not in estimate]
    missed = sum(np.count_nonzero(true[name].notna() & estimate[name].isna()) for name in estimate)
    share = missed / true[estimate.columns].count().sum()
    notes: list[str] = [Message("not_predicted", names=", ".join(absent))] if absent else []
    return [*notes, Message("rows_not_predicted", share=float(share))] if share else notes


def paired(
    truth: Source, predicted: Watts, reading: ReadOptions, must_span: bool = False
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The truth's submeters, and on the same rows and under the same names, those that are predicted."""
    if isinstance(truth, pd.Series) and isinstance(predicted, pd.Series):
        name = str(truth.name or predicted.name or "appliance")
        truth, predicted = truth.rename(name), predicted.rename(name)
    true = _submeters(truth, reading)
    guesses = watts_table(predicted, _PREDICTED, zone_of(true), true.index)
    columns = _by_kind(guesses, _PREDICTED)
    kept = [name for name in true.columns if canonical_name(name) in columns or names_a_part(name) or name == "solar"]
    kept = [name for name in kept if not _names_a_time_or_total(name)]
    true = numbers(true[list(dict.fromkeys(kept))], _TRUTH).dropna(axis=1, how="all")
    sources = {
        name: found
        for kind, name in _by_kind(true, _TRUTH).items()
        if (found := [columns[one] for one in ([kind] if kind in columns else shipped_columns(kind)) if one in columns])
    }
    if not sources:
        measured, given = (", ".join(table.columns) or "no appliance" for table in (true, guesses))
        raise InputError("no_appliance_in_common", measured=measured, predicted=given)
    _require_same_rows(true, guesses, must_span)
    sums = {name: _added(numbers(guesses[parts], _PREDICTED)) for name, parts in sources.items()}
    return true, pd.DataFrame(sums, copy=False).reindex(true.index)


def _added(parts: pd.DataFrame) -> pd.Series:
    return parts.astype(float).sum(axis=1, min_count=1) if parts.shape[1] > 1 else parts.iloc[:, 0]


def _submeters(truth: Source, reading: ReadOptions) -> pd.DataFrame:
    if isinstance(truth, pd.DataFrame) and is_split_frame(truth):
        raise InputError("truth_is_a_split")
    is_table = isinstance(truth, pd.DataFrame | pd.Series) and isinstance(truth.index, pd.DatetimeIndex)
    # To `read`, solar is no submeter.
    listed = appliance_list(reading.appliances or "")
    reading = replace(reading, appliances=",".join(name for name in listed if name != "solar") or None)
    if not is_table or reading.weather is not None or reading != ReadOptions():
        # `read` would take any series for the mains.
        source = truth.to_frame() if isinstance(truth, pd.Series) else truth
        truth = require_measured(read_recording(source, reading, whole_span=True)).to_frame()
    assert isinstance(truth, pd.DataFrame | pd.Series)
    table = watts_table(truth, _TRUTH)
    left_out = [REMAINDER, *table.attrs.get("switches", ())]
    names = [name for name in table.columns if name not in left_out and not is_input(canonical_name(name))]
    if "solar" in listed or list(table.columns) == ["solar"]:
        if "solar" not in table:
            raise InputError("column_unknown", unknown="solar", known=", ".join(table.columns))
        names = [*names, "solar"] if reading.appliances else ["solar"]
    return table[list(dict.fromkeys(names))]


def names_a_part(column: str) -> bool:
    """Whether `read` would take a column beside `mains` for a submeter, and not for a total or a temperature."""
    return parse_header(column, column, native=True).role == Role.SUBMETER and not _TIME.fullmatch(column)


def _names_a_time_or_total(column: str) -> bool:
    """Such a column is not scored even if the predictions have a copy of it."""
    found = parse_header(column, column, native=False)
    is_total = found.role in MAINS_ROLES and found.rank > GENERIC and not found.name
    return is_total or _TIME.fullmatch(column) is not None


def watts_table(
    given: Watts, source: str, zone: str | tzinfo | None = "UTC", true_times: pd.Index | None = None
) -> pd.DataFrame:
    """A table in order of time, with text as its column names.

    Times with no offset are in `zone`. They are refused if that is None, or if they fit `true_times` better as UTC.
    """
    if isinstance(given, str | os.PathLike):
        source = os.fspath(given)
        with reading_errors(source):
            is_parquet = Path(source).suffix.lower() in PARQUET_SUFFIXES
            # Opened here, so that pandas does not fetch text that looks like an address.
            with pa.input_stream(Path(source)) as file:
                given = pd.read_parquet(file) if is_parquet else pd.read_csv(file)
    table = given.to_frame() if isinstance(given, pd.Series) else given
    if not isinstance(table, pd.DataFrame):
        raise InputError("watts_need_times", source)
    if not isinstance(table.index, pd.DatetimeIndex):
        table = _indexed_by_time(table, source)
    times = pd.DatetimeIndex(table.index)
    if times.empty or times.hasnans:
        raise InputError("watts_need_times", source)
    if times.tz is None:
        times = _localised(times, source, zone, true_times)
    if times.has_duplicates:
        raise InputError("watts_times_repeat", source, time=times[times.duplicated()][0].isoformat())
    return table.set_axis(times.as_unit("ns")).set_axis(list(map(str, table.columns)), axis="columns").sort_index()


def _localised(
    times: pd.DatetimeIndex, source: str, zone: str | tzinfo | None, true_times: pd.Index | None
) -> pd.DatetimeIndex:
    if zone is None:
        raise InputError("watts_times_may_be_utc", source)
    try:
        local = times.tz_localize(zone, ambiguous="infer")
    # pandas 2 raises pytz's errors, which share no other base.
    except Exception:
        raise InputError("watts_times_unclear", source, zone=str(zone)) from None
    if true_times is not None:
        first, last = true_times[[0, -1]]
        as_local, as_utc = (((first <= one) & (one <= last)).sum() for one in (local, times.tz_localize("UTC")))
        if as_utc > as_local:
            raise InputError("watts_times_may_be_utc", source)
    return local


def _indexed_by_time(table: pd.DataFrame, source: str) -> pd.DataFrame:
    # pandas writes an index that has no name as an unnamed first column.
    column = next((name for name in table.columns if str(name).lower() in ("time", "timestamp", "unnamed: 0")), None)
    if column is None or pd.api.types.is_numeric_dtype(table[column]):
        raise InputError("watts_need_times", source)
    try:
        has_offsets = pd.to_datetime(table[column].head(1), format="ISO8601").dt.tz is not None
        times = pd.to_datetime(table[column], format="ISO8601", utc=has_offsets)
    except ValueError:
        raise InputError("watts_need_times", source) from None
    return table.drop(columns=column).set_axis(pd.DatetimeIndex(times))


def numbers(table: pd.DataFrame, source: str) -> pd.DataFrame:
    """The table as floats. Stops at a column of anything else. Those of 32 bits stay so, and are not copied."""
    if table.columns.has_duplicates:
        raise InputError("watts_names_repeat", source, name=table.columns[table.columns.duplicated()][0])
    for name, column in table.items():
        is_number = pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)
        if not is_number or np.isinf(column).any():
            raise InputError("watts_not_numbers", source, name=name)
    return table.astype({name: float for name, column in table.items() if column.dtype != np.float32})


def zone_of(table: pd.DataFrame) -> str | tzinfo:
    """The home's zone: that of the table's times, unless those are in UTC and `read` noted another."""
    own = pd.DatetimeIndex(table.index).tz
    return own if own and str(own) != "UTC" else str(table.attrs.get("zone", "UTC"))


def period_of(table: pd.DataFrame) -> float:
    """The commonest number of seconds between rows, or 0 for a single row."""
    if not len(steps := np.diff(_nanoseconds(table))):
        return 0.0
    is_regular = np.count_nonzero(steps == steps[0]) > len(steps) / 2
    return float(steps[0] if is_regular else pd.Series(steps).mode()[0]) / 1e9


def _nanoseconds(table: pd.DataFrame) -> Ints:
    return table.index.to_numpy("datetime64[ns]").view(np.int64)


def _by_kind(table: pd.DataFrame, source: str) -> dict[str, str]:
    """Each column under its canonical name."""
    kinds = pd.Index([canonical_name(name) for name in table.columns])
    if kinds.has_duplicates:
        raise InputError("watts_names_repeat", source, name=kinds[kinds.duplicated()][0])
    return dict(zip(kinds, table.columns, strict=True))


def _require_same_rows(true: pd.DataFrame, guesses: pd.DataFrame, must_span: bool) -> None:
    """Rows with no prediction count as 0 W, so another grid would give wrong scores and no sign of it."""
    true_s, predicted_s = period_of(true), period_of(guesses)
    if true_s and predicted_s and true_s != predicted_s:
        raise InputError("periods_differ", true_s=true_s, predicted_s=predicted_s, slower_s=max(true_s, predicted_s))
    true_span, predicted_span = (f"{table.index[0]} to {table.index[-1]}" for table in (true, guesses))
    if true.index.intersection(guesses.index).empty:
        raise InputError("no_time_in_common", true_span=true_span, predicted_span=predicted_span)
    known = true.index[true.notna().any(axis=1)]
    beyond = float(np.mean((known < guesses.index[0]) | (known > guesses.index[-1])))
    if must_span and beyond > _MOST_BEYOND:
        raise InputError("truth_is_longer", share=beyond, true_span=true_span, predicted_span=predicted_span)
