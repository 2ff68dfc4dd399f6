"""A tariff for one home: read on its clock, and checked against its readings."""

from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.recording import USE_NOTE, Recording
from wattsieve.insights.tariffs.price_check import check_prices
from wattsieve.insights.tariffs.tariff import Tariff, read_tariff
from wattsieve.insights.usage.parts import Parts
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.own_outputs import SPLIT_NOTE, UNMARKED_NOTE
from wattsieve.readings.sources import FilePath


def tariff_for(path: FilePath, recording: Recording, reading: ReadOptions) -> Tariff:
    """The tariff in `path`, for `recording` as it was read with `reading`. Stops if it cannot give a true bill."""
    tariff = read_tariff(path, recording.zone, reading.date_order)
    if USE_NOTE in recording.notes:
        raise InputError("split_of_use_has_no_bill", recording.source)
    check_prices(tariff, recording.zone)
    return tariff


def require_metered(parts: Parts, reading: ReadOptions) -> None:
    """Stop if `parts` come from an earlier split that does not say whether its mains is what the home bought."""
    notes = parts.recording.notes
    is_saved_again = Message("report_of_earlier_split") in parts.notes and SPLIT_NOTE not in notes
    if not reading.mains and (is_saved_again or UNMARKED_NOTE in notes):
        raise InputError("split_may_be_of_use", parts.recording.source)
