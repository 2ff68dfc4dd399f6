"""`wattsieve inspect`."""

import math
from pathlib import Path
from typing import Annotated, Any

import typer

from wattsieve.cli.options import AsJson, Files, with_reading_options
from wattsieve.cli.printing import print_json, print_table, progress_bars
from wattsieve.cli.terminal import visible
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.plans.plan import KINDS

_ENERGY_UNITS = {"mains_reactive": "kvarh", "mains_apparent": "kVAh"}
_JOBS = {
    "totals": "Energy totals",
    "profile": "Always-on load and daily profile",
    "split": "A split into appliances",
    "train": "Training from submeters",
}


@with_reading_options
def inspect(
    files: Files,
    reading: ReadOptions,
    as_json: AsJson = False,
    save_plan: Annotated[Path | None, typer.Option(help="Write the plan to this TOML file, to edit or reuse.")] = None,
) -> None:
    """Show what the files hold, the plan for reading them, what was repaired, and what they can support."""
    from wattsieve.workflows.inspection import inspect_source

    with progress_bars():
        found = inspect_source(files, reading, save_plan)
    if as_json:
        print_json(found)
        return
    _print_overview(found)
    _print_channels(found)
    for plan in found["plans"]:
        _print_plan(plan)
    _print_profile(found["daily_profile_w"])
    if found["notes"]:
        print("\nRepaired or assumed", *(f"- {visible(note)}" for note in found["notes"]), sep="\n")
    _print_supports(found["supports"])


def _print_supports(supports: dict[str, Any]) -> None:
    print("\nSupports")
    for job, title in _JOBS.items():
        if not supports[job]:
            print(f"- {title}: no; {supports['reasons'][job]}")
        else:
            print(f"- {title}: " + (f"partly. {limit}" if (limit := supports["limits"].get(job)) else "yes"))


def _print_overview(found: dict[str, Any]) -> None:
    print(visible(found["source"]))
    print(f"Span       {found['start']} to {found['end']}")
    print(f"Zone       {found['zone']}")
    print(f"Rows       {found['rows']:,}, {found['period_s']:,} s apart, {found['coverage']:.1%} with a reading")
    imported = f"{found['import_kwh']:,.2f} kWh" if "mains" in found["channels"] else "not recorded"
    print(f"Import     {imported}")
    print(f"Export     {found['export_kwh']:,.2f} kWh")
    if found["consumption_kwh"] is not None:
        print(f"Consumed   {found['consumption_kwh']:,.2f} kWh")
    if found["always_on_w"] is not None:
        print(f"Always on  {found['always_on_w']:,.0f} W")


def _print_channels(found: dict[str, Any]) -> None:
    def amount(name: str, channel: dict[str, Any]) -> str:
        unit = _ENERGY_UNITS.get(name, "kWh")
        return f"{channel['on_hours']:,.1f} h on" if channel["kwh"] is None else f"{channel['kwh']:,.2f} {unit}"

    print()
    channels = found["channels"].items()
    print_table(
        ("Channel", "Role", "Total", "Coverage"),
        ((name, channel["role"], amount(name, channel), f"{channel['coverage']:.1%}") for name, channel in channels),
    )


def _print_plan(plan: dict[str, Any]) -> None:
    def shown(section: dict[str, Any], key: str) -> str:
        value = section.get(key, "")
        value = KINDS.get(value, value) if key == "kind" else value
        text = " + ".join(value) if isinstance(value, list) else str(value)
        return (repr(text) if key in ("separator", "decimal") else text) + "?" * (key in section["unproven"])

    files = f" for {', '.join(plan['files'])}" if plan["files"] else ""
    vendor = f" (vendor {plan['vendor']})" if plan["vendor"] else ""
    print(f"\nPlan{visible(files + vendor)}")
    for name in ("container", "time", "form"):
        section = plan[name]
        settings = [f"{key} {shown(section, key)}" for key in section if key != "unproven" and section[key] != []]
        if name == "form" and "labels" in section:
            settings.insert(0, "long" if section["labels"] else "wide")
        if settings:
            print(f"{name.title():<10} {visible('; '.join(settings))}")
    offered = ("column", "role", "name", "unit", "kind", "sign", "phase", "tariff", "priority")
    used = [series for series in plan["series"] if series.get("role") != "ignored"]
    keys = [key for key in offered if any(series.get(key, 1) not in (1, "") for series in used)]
    print_table([key.title() for key in keys], ([shown(series, key) for key in keys] for series in used))
    for series in plan["series"]:
        if series.get("role") == "ignored":
            print(visible(f"Set aside  {series['column']}: {series.get('reason', '')}"))
    if any(section["unproven"] for section in (plan["container"], plan["time"], *used)):
        print("A ? marks what these files suggest but do not prove.")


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
