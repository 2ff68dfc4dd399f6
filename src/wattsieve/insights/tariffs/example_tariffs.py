"""The commented tariffs that ship with the package."""

from importlib.resources import files

from wattsieve.core.errors import InputError

EXAMPLES = ("night", "seasonal", "tiered")


def example_tariff(name: str) -> str:
    """The TOML text of one of `EXAMPLES`."""
    if name not in EXAMPLES:
        raise InputError("unknown_example_tariff", name=name, names=EXAMPLES)
    return (files("wattsieve.insights.tariffs") / "examples" / f"{name}.toml").read_text(encoding="utf-8")
