"""`wattsieve explain`."""

from typing import Annotated, Any

import typer

from wattsieve.cli.options import AsJson, Coordinates, Files, ModelPath, NewNames, with_reading_options
from wattsieve.cli.printing import print_json, print_notes, progress_bars
from wattsieve.core.messages import Message
from wattsieve.readings.options import ReadOptions


@with_reading_options
def explain(
    files: Files,
    at: Annotated[str, typer.Option(metavar="TIME", help="Such as '2024-03-05 18:30', on the home's clock.")],
    reading: ReadOptions,
    model: ModelPath = None,
    names: NewNames = None,
    location: Coordinates = None,
    as_json: AsJson = False,
) -> None:
    """Say what was on at one time, which rule fired and on what values, or that the trees overruled the rules."""
    from wattsieve.workflows import explaining

    with progress_bars():
        found = explaining.explain(files, model, at=at, names=names, location=location, **vars(reading))
    if as_json:
        print_json(found)
        return
    print_notes(found["notes"])
    usual = "" if found["usual_mains"] is None else f" Its median at this time of day is {found['usual_mains']:.0f} W."
    print(f"From {found['start']} to {found['end']} the home used {found['mains']:.0f} W.{usual}")
    parts = sorted(found["appliances"].items(), key=lambda item: (not item[1]["is_on"], -item[1]["watts"]))
    shown = {name: one for name, one in parts if one["is_on"] or one["outcome"] == "trees_say_off"}
    for name, one in shown.items():
        _print_appliance(name, one)
    print(f"\nother: {found['other']:.0f} W, which no appliance explains")
    if off := [name for name, _ in parts if name not in shown]:
        print(f"Off: {', '.join(off)}")
    for name, one in parts:
        if getattr(one["reason"], "code", "") == "both_say_off":
            missed = min(one["conditions"], key=lambda condition: condition["membership"])
            fields = {"rule": one["rule"], "words": missed["words"], "value": missed["value_words"]}
            print(" ", Message("nearest_rule_missed", name=name, **fields))
    for method in dict.fromkeys(one["method"] for _, one in parts):
        if all(method != one["reason"] for one in shown.values()):
            print(f"\n{method}")


def _print_appliance(name: str, one: dict[str, Any]) -> None:
    fidelity = "" if one["fidelity"] is None else f", rules' fidelity {one['fidelity']:.2f}"
    print(f"\n{name}: {'on' if one['is_on'] else 'off'}, {one['watts']:.0f} W (verdict {one['verdict']}{fidelity})")
    print(f"  {one['reason']}")
    for condition in one["conditions"]:
        holds = "yes" if condition["holds"] else "no"
        print(f"    {holds:<3}  {condition['words']}: it was {condition['value_words']}")
    if run := one["run"]:
        ends = {key: run[key][11:19] for key in ("start", "end")}
        steps = {"rise": run["mains_rise"], "fall": -run["mains_fall"]}
        print(" ", Message("run_and_its_steps", watts=run["watts"], **ends, **steps))
