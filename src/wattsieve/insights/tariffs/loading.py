"""Tariffs for one home: read on its clock, and checked against its readings and each other."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np

from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.recording import USE_NOTE, Recording
from wattsieve.insights.tariffs.currencies import meanings
from wattsieve.insights.tariffs.price_check import check_prices
from wattsieve.insights.tariffs.prices import Prices
from wattsieve.insights.tariffs.tariff import Tariff, read_tariff
from wattsieve.insights.usage.parts import Parts
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.own_outputs import SPLIT_NOTE, UNMARKED_NOTE
from wattsieve.readings.sources import FilePath

# No two offers to one home differ so much, and pence and pounds differ by more.
_FAR_APART = 20


def tariff_for(path: FilePath, recording: Recording, reading: ReadOptions) -> Tariff:
    """The tariff in `path`, for `recording` as it was read with `reading`. Stops if it cannot give a true bill."""
    tariff = read_tariff(path, recording.zone, reading.date_order)
    if USE_NOTE in recording.notes:
        raise InputError("split_of_use_has_no_bill", recording.source)
    check_prices(tariff, recording.zone)
    if tariff.terms.export_refusal and ("solar" in recording.channels or (recording.exported > 0).any()):
        raise InputError(tariff.terms.export_refusal)
    if tariff.terms.netting and "mains_export" in recording.channels and "mains" not in recording.channels:
        raise InputError("netting_needs_imports", path)
    return tariff


def comparable(tariffs: Sequence[Tariff]) -> list[Tariff]:
    """`tariffs`, the one in use first, ready to be ranked. Stops if they may be in different units of money.

    A file counts once, and names that repeat gain their file's. The limits on shifting belong to the home, so a tariff
    that states none takes those of the one in use.
    """
    by_file: dict[Path, Tariff] = {}
    for tariff in tariffs:
        by_file.setdefault(tariff.files[0].resolve(), tariff)
    for first, second in combinations(by_file.values(), 2):
        _require_one_unit(first, second)
    names = Counter(tariff.name for tariff in by_file.values())
    file_names = Counter(tariff.files[0].name for tariff in by_file.values())

    def named(tariff: Tariff) -> str:
        if names[tariff.name] == 1:
            return tariff.name
        path = tariff.files[0]
        file = path.name if file_names[path.name] == 1 else str(path)
        return file if tariff.name == path.name else f"{tariff.name} ({file})"

    return [
        replace(
            tariff,
            name=named(tariff),
            cap_watts=tariff.cap_watts or tariffs[0].cap_watts,
            flexible={**tariffs[0].flexible, **tariff.flexible},
        )
        for tariff in by_file.values()
    ]


def _require_one_unit(first: Tariff, second: Tariff) -> None:
    path, other = second.files[0], first.files[0]
    if first.currency and second.currency:
        if not meanings(first.currency) & meanings(second.currency):
            currencies = {"currency": second.currency, "other_currency": first.currency}
            raise InputError("tariffs_in_two_currencies", path, other=other, **currencies)
        return
    typical, other_typical = _typical_price(second), _typical_price(first)
    if max(typical, other_typical) > _FAR_APART * min(typical, other_typical) > 0:
        raise InputError("tariffs_far_apart", path, other=other, typical=typical, other_typical=other_typical)


def _typical_price(tariff: Tariff) -> float:
    buying = tariff.buying
    prices = buying.per_kwh if isinstance(buying, Prices) else np.hstack([tiers.prices for tiers in buying.tiers])
    return float(np.median(sizes)) if len(sizes := np.abs(prices[np.abs(prices) > 0])) else 0.0


def require_metered(parts: Parts, reading: ReadOptions) -> None:
    """Stop if `parts` come from an earlier split that does not say whether its mains is what the home bought."""
    notes = parts.recording.notes
    is_saved_again = Message("report_of_earlier_split") in parts.notes and SPLIT_NOTE not in notes
    if not reading.mains and (is_saved_again or UNMARKED_NOTE in notes):
        raise InputError("split_may_be_of_use", parts.recording.source)
