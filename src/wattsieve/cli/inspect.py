"""`wattsieve inspect`."""

import math
from typing import Any

from wattsieve.cli.options import AsJson, Files, with_reading_options
from wattsieve.cli.printing import print_json, print_table, progress_bars
from wattsieve.cli.terminal import visible
from wattsieve.readings.options import ReadOptions

_ENERGY_UNITS = {"mains_reactive": "kvarh", "mains_apparent": "kVAh"}
_JOBS = {
    "totals": "Energy totals",
    "profile": "Always-on load and daily profile",
    "split": "A split into appliances",
    "train": "Training from submeters",
}


@with_reading_options
def inspect(files: Files, reading: ReadOptions, as_json: AsJson = False) -> None:
    """Show what the files hold, what was repaired, and what they can support."""
    from wattsieve.readings.sources import read_recording
    from wattsieve.workflows.inspection import describe

    with progress_bars():
        found = describe(read_recording(files, reading, whole_span=True))
    if as_json:
        print_json(found)
        return
    _print_overview(found)
    _print_columns(found)
    _print_profile(found["daily_profile_w"])
    if found["notes"]:
        print("\nRepaired or assumed", *(f"- {visible(note)}" for note in found["notes"]), sep="\n")
    print("\nSupports")
    for job, title in _JOBS.items():
        print(f"- {title}: " + ("yes" if found["supports"][job] else f"no; {found['supports']['reasons'][job]}"))


def _print_overview(found: dict[str, Any]) -> None:
    print(visible(found["source"]))
    print(f"Span       {found['start']} to {found['end']}")
    print(f"Zone       {found['zone']}")
    print(f"Rows       {found['rows']:,}, {found['period_s']:,} s apart, {found['coverage']:.1%} with a reading")
    imported = f"{found['import_kwh']:,.2f} kWh" if "mains" in found["channels"] else "not recorded"
    print(f"Import     {imported}")
    print(f"Export     {found['export_kwh']:,.2f} kWh")
    if found["always_on_w"] is not None:
        print(f"Always on  {found['always_on_w']:,.0f} W")


def _print_columns(found: dict[str, Any]) -> None:
    def amount(name: str, channel: dict[str, Any]) -> str:
        unit = _ENERGY_UNITS.get(name, "kWh")
        return f"{channel['on_hours']:,.1f} h on" if channel["kwh"] is None else f"{channel['kwh']:,.2f} {unit}"

    print()
    channels = found["channels"].items()
    print_table(
        ("Channel", "Role", "Total", "Coverage"),
        ((name, channel["role"], amount(name, channel), f"{channel['coverage']:.1%}") for name, channel in channels),
    )
    print()
    fields = ("column", "role", "kind", "unit", "channel")
    print_table(
        ("Column", "Role", "Measures", "Unit", "Goes to"),
        ([column[field] or "" for field in fields] for column in found["columns"]),
    )


def _print_profile(watts: list[float] | None) -> None:
    if watts is None:
        return
    cells = ["" if math.isnan(mean) else f"{mean:,.0f}" for mean in watts]
    print()
    print_table(
        ("From", *(f"+{hour} h" for hour in range(6))),
        ((f"{first:02}:00", *cells[first : first + 6]) for first in range(0, 24, 6)),
        title="Mean watts by local hour",
    )
