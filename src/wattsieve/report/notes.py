"""What a report assumed or left out, in sentences."""

from difflib import get_close_matches

import numpy as np

from wattsieve.appliances.names import without_number
from wattsieve.core.recording import REMAINDER
from wattsieve.insights.clock import HOUR_S
from wattsieve.insights.tariffs.tariff import Tariff
from wattsieve.insights.usage.ledger import SLOT_S, Ledger
from wattsieve.insights.usage.parts import MEASURED, Parts, display_name
from wattsieve.insights.usage.spans import LONGEST_GAP_DAYS, slow_readings
from wattsieve.insights.usage.totals import has_unmetered_generation, stuck_slots
from wattsieve.report.formatting import amount, duration, percent

# Differences under this share of the total are rounding, or plugs that lag the mains.
_NOTICEABLE = 0.001


def report_notes(parts: Parts, ledger: Ledger, tariff: Tariff | None) -> list[str]:
    """The notes of the reader, of the split and of the report itself, each once."""
    own = [
        *_on_readings(parts, ledger),
        *_on_submeters(parts, ledger),
        *(_on_tariff(parts, ledger, tariff) if tariff else ()),
    ]
    return list(dict.fromkeys([*parts.recording.notes, *parts.notes, *own]))


def _on_readings(parts: Parts, ledger: Ledger) -> list[str]:
    notes, home, grid = [], ledger.home, parts.recording
    if grid.is_coarse and not parts.model and not parts.is_export_only:
        # Rows are a day long at most, so a monthly reading fills many.
        lengths_s = np.diff(slow_readings(grid)).ravel()
        apart_s = float(np.median(np.repeat(lengths_s, lengths_s // grid.period_s)))
        apart = f"{grid.period_s / 60:g} minutes" if apart_s == grid.period_s else f"about {duration(apart_s / HOUR_S)}"
        notes.append(
            f"Readings are {apart} apart, too coarse to tell appliances apart or to time "
            "their runs. That takes a reading every 5 minutes or faster."
        )
    if parts.recording.zone == "UTC" and not any("--zone" in note for note in parts.recording.notes):
        notes.append("Days, hours and tariff bands follow UTC. If the home's clock differs, pass --zone.")
    if len(ledger.spans_s) > 1:
        notes.append(
            f"The report covers {len(ledger.spans_s):,} separate periods, over {LONGEST_GAP_DAYS} days apart. The time "
            "between them does not count as missing, and carries no standing charge here."
        )
    # A slow reading holds one value because it is one reading.
    if stuck_s := int((stuck_slots(parts, ledger) & (home["untimed_s"].to_numpy() == 0)).sum()) * SLOT_S:
        notes.append(
            f"For {stuck_s / HOUR_S:,.0f} hours the mains holds one value, as a stuck logger would. Those hours count "
            "in the totals, but raise no alert and do not count as an empty home."
        )
    if 0 < home["untimed_s"].sum() < home["known_s"].sum():
        notes.append(
            f"Readings of over an hour each cover {duration(home['untimed_s'].sum() / HOUR_S)}. They count in the "
            "totals, but not in the peaks or the times of day."
        )
    if has_unmetered_generation(parts, ledger) and not parts.is_export_only:
        notes.append("With no record of generation, use here means energy from the grid.")
    if unsplit_s := home["unsplit_s"].sum():
        kwh = home["unsplit"].sum()
        notes.append(
            f"{duration(unsplit_s / HOUR_S)} of readings cannot be split, so the appliances may have used more."
            + (f" The {amount(kwh)} kWh of that time count in the total, but under no appliance." if kwh else "")
        )
    return notes


def _on_submeters(parts: Parts, ledger: Ledger) -> list[str]:
    if parts.model or not parts.watts:
        return []
    notes, known_s = [], ledger.home["known_s"]
    total_kwh, rest_kwh = ledger.home["used"].sum(), ledger.kwh[REMAINDER].sum()
    if MEASURED in parts.verdicts.values() and not parts.recording.is_coarse and rest_kwh > total_kwh / 2:
        notes.append(
            "Only the submeters are shown. To estimate other appliances from the mains, run `wattsieve adapt` on "
            "these readings, and pass its model with --model."
        )
    if rest_kwh < -_NOTICEABLE * total_kwh:
        notes.append(
            f"The submeters add up to {amount(-rest_kwh)} kWh more than the mains. One may lie behind another, or be "
            "fed by generation. Choose among them with --appliances."
        )
    outside = {name: kwh for name in parts.watts if (kwh := parts.uncounted_kwh(name)) > _NOTICEABLE * total_kwh}
    if outside:
        each = ", ".join(f"{display_name(name)} {amount(kwh)} kWh" for name, kwh in outside.items())
        notes.append(f"The totals and shares leave out what submeters read in gaps of the mains: {each}.")
    for name in parts.watts:
        if (unknown := 1 - ledger.known_s[name].sum() / known_s.sum()) > 0.01:
            where = (
                f"under the {display_name(parts.circuits[name])}" if name in parts.circuits else "under no appliance"
            )
            notes.append(
                f"The {display_name(name)} has no readings for {percent(unknown)} of the time. "
                f"What it used then {f'counts {where}' if parts.has_mains else 'is not in the totals'}."
            )
    return notes


def _on_tariff(parts: Parts, ledger: Ledger, tariff: Tariff) -> list[str]:
    notes, names = [], {*parts.watts, *map(without_number, parts.watts)}
    for heading in tariff.flexible:
        if heading not in names and (close := get_close_matches(heading, names, n=1, cutoff=0.8)):
            notes.append(f"The tariff's [shifting.{heading}] names no appliance here. Did you mean {close[0]}?")
    if tariff.selling is None and ledger.home["exported"].sum() > 0:
        notes.append("The tariff has no export_price, so exported energy earns nothing here.")
    return notes
