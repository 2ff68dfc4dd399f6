"""Notes on what a report assumed or left out."""

from collections.abc import Iterator
from difflib import get_close_matches

import numpy as np

from wattsieve.appliances.names import display_name, without_number
from wattsieve.core.clock import HOUR_S
from wattsieve.core.messages import Message, as_flag
from wattsieve.core.recording import REMAINDER
from wattsieve.insights.tariffs.ranking import bill_notes
from wattsieve.insights.tariffs.tariff import Tariff
from wattsieve.insights.usage.ledger import SLOT_S, Ledger
from wattsieve.insights.usage.parts import MEASURED, Parts
from wattsieve.insights.usage.spans import LONGEST_GAP_DAYS, slow_readings
from wattsieve.insights.usage.totals import has_unmetered_generation, stuck_slots
from wattsieve.report.formatting import amount, duration, percent
from wattsieve.workflows.models import load

# Differences under this share of the total are rounding, or plugs that lag the mains.
_NOTICEABLE = 0.001


def report_notes(parts: Parts, ledger: Ledger, tariff: Tariff | None) -> list[str]:
    """The notes of the reader, of the split and of the report itself, each once."""
    own = [*_on_readings(parts, ledger), *_on_submeters(parts, ledger)]
    own += _on_tariff(parts, ledger, tariff) if tariff else ()
    return list(dict.fromkeys([*parts.recording.notes, *parts.notes, *own]))


def _on_readings(parts: Parts, ledger: Ledger) -> Iterator[Message]:
    home, grid, sums = ledger.home, parts.recording, ledger.sums
    if not (parts.shows_runs or parts.model or parts.is_export_only):
        # One reading may fill many rows, as a monthly one does.
        lengths_s = np.diff(slow_readings(grid)).ravel()
        apart_s = float(np.median(np.repeat(lengths_s, lengths_s // grid.period_s)))
        apart = f"{grid.period_s / 60:g} minutes" if apart_s == grid.period_s else f"about {duration(apart_s / HOUR_S)}"
        yield Message("report_too_coarse", apart=apart)
    # Notes that came through a pandas table are plain text, with no code.
    if grid.zone == "UTC" and not any(as_flag("zone") in note for note in grid.notes):
        yield Message("report_in_utc")
    if len(ledger.spans_s) > 1:
        yield Message("report_of_separate_periods", count=len(ledger.spans_s), days=LONGEST_GAP_DAYS)
    # A slow reading holds one value because it is one reading.
    if stuck_s := int((stuck_slots(parts, ledger) & (home["untimed_s"].to_numpy() == 0)).sum()) * SLOT_S:
        yield Message("mains_stuck", hours=stuck_s / HOUR_S)
    if 0 < sums["untimed_s"] < sums["known_s"]:
        yield Message("readings_over_an_hour", duration=duration(sums["untimed_s"] / HOUR_S))
    if has_unmetered_generation(parts, ledger) and not parts.is_export_only:
        yield Message("use_means_import")
    if sums["unsplit_s"]:
        time = Message("time_not_split", duration=duration(sums["unsplit_s"] / HOUR_S))
        yield Message("energy_not_split", time=time, kwh=amount(sums["unsplit"])) if sums["unsplit"] else time


def _on_submeters(parts: Parts, ledger: Ledger) -> Iterator[Message]:
    if parts.model or not parts.watts:
        return
    total_kwh, rest_kwh = ledger.sums["used"], ledger.kwh[REMAINDER].sum()
    if MEASURED in parts.verdicts.values() and rest_kwh > total_kwh / 2 and load().can_split(parts.recording):
        yield Message("only_submeters_shown")
    if rest_kwh < -_NOTICEABLE * total_kwh:
        yield Message("submeters_exceed_mains", kwh=amount(-rest_kwh))
    if outside := {name: kwh for name in parts.watts if (kwh := parts.uncounted_kwh(name)) > _NOTICEABLE * total_kwh}:
        each = ", ".join(f"{display_name(name)} {amount(kwh)} kWh" for name, kwh in outside.items())
        yield Message("submeters_in_mains_gaps", energies=each)
    for name in parts.watts:
        if (unknown := 1 - ledger.known_s[name].sum() / ledger.sums["known_s"]) > 0.01:
            circuit = display_name(parts.circuits.get(name, ""))
            code = "submeter_gaps_in_circuit" if circuit else "submeter_gaps_in_remainder"
            code = code if parts.has_mains else "submeter_gaps_uncounted"
            yield Message(code, name=display_name(name), share=percent(unknown), circuit=circuit)


def _on_tariff(parts: Parts, ledger: Ledger, tariff: Tariff) -> Iterator[Message]:
    names = {*parts.watts, *map(without_number, parts.watts)}
    for heading in tariff.flexible:
        if heading not in names and (close := get_close_matches(heading, names, n=1, cutoff=0.8)):
            yield Message("shifting_heading_misspelt", heading=heading, guess=close[0])
    yield from bill_notes(tariff, ledger)
