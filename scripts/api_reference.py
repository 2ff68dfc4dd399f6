"""Write docs/api.md from the signatures and docstrings of the public names."""

import inspect
from pathlib import Path

import wattsieve

PAGE = Path(__file__).parents[1] / "docs" / "api.md"
INTRODUCTION = """\
# API reference

`help` shows the same text, and `python scripts/api_reference.py` writes this page from it. Names that are not here are
internal, and may change. [The Python API](python.md) is the introduction.
"""
# In the order of a job. Any other public name follows.
FIRST = [
    "read", "inspect", "simulate", "disaggregate", "summarise", "plot", "explain", "adapt", "discover", "train", "load",
    "Model", "evaluate", "score", "benchmark", "make_report", "Report",
]  # fmt: skip
# A model's other members serve the package itself.
MODEL_MEMBERS = [
    "disaggregate", "save", "named", "rules", "plot", "appliances", "inputs", "period_s", "verdicts", "checks",
    "look_back_s",
]  # fmt: skip


def call(name, function):
    """How it is called, with the reading options as `**options`."""
    parameters = inspect.signature(inspect.unwrap(function)).parameters.values()
    bare = [one.replace(annotation=one.empty) for one in parameters if one.name != "self"]
    return f"{name}{inspect.Signature(bare)}"


def member(owner, name):
    found = getattr(owner, name)
    text = " ".join(inspect.getdoc(found).split())
    return f"| `{name if isinstance(found, property) else call(name, found)}` | {text} |"


def section(name):
    found = getattr(wattsieve, name)
    lines = [f"## {name}", ""]
    if inspect.isfunction(found) or name == "NilmtkDisaggregator":
        lines += [f"`{call(name, found)}`", ""]
    lines.append(inspect.getdoc(found))
    if inspect.isclass(found):
        public = [key for key, one in vars(found).items() if inspect.isfunction(one) or isinstance(one, property)]
        names = {"Model": MODEL_MEMBERS, "InputError": []}.get(name, [key for key in public if key[0] != "_"])
        lines += ["", "| Member | |", "|---|---|", *(member(found, key) for key in names)] if names else []
    return "\n".join(lines) + "\n"


def reference():
    return "\n".join([INTRODUCTION, *map(section, dict.fromkeys([*FIRST, *reversed(wattsieve.__all__)]))])


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
