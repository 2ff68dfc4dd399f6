"""Loads the vendors' stored plans, and recognises their files. To support another vendor, add a TOML file here."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import resources

from wattsieve.core.errors import InputError
from wattsieve.readings.containers.cells import listed, shortened
from wattsieve.readings.plans.loading import parse_plan
from wattsieve.readings.plans.plan import Plan
from wattsieve.readings.plans.stating import spaced


@dataclass(frozen=True)
class Vendor:
    """A stored plan, and the `[recognise]` table of its file. Patterns see headers as `spaced` gives them.

    `headers` is searched for in a table's headers, one to a line, and the lowest `order` that fits wins. `device` finds
    a prefix that the headers share, which the plan's patterns do not see. The plan's zone and date order are only the
    usual ones: they are used if the file agrees.
    """

    name: str = ""
    plan: Plan = field(default_factory=Plan)
    headers: str = ""
    device: str | None = None
    order: int = 0

    def prefix(self, headers: Sequence[str]) -> str:
        """The device's name at the start of these headers, or an empty string."""
        devices = (re.match(self.device, spaced(header)) for header in headers if self.device)
        return next((device[1] for device in devices if device), "")


@cache
def vendors() -> tuple[Vendor, ...]:
    """Every vendor, in the order in which they are tried. Each is named after its file."""
    found = []
    for file in resources.files(__package__).iterdir():
        if file.name.endswith(".toml"):
            document = tomllib.loads(file.read_text("utf-8"))
            recognise = document.pop("recognise")
            found.append(Vendor(file.name.removesuffix(".toml"), parse_plan(document, file.name), **recognise))
    return tuple(sorted(found, key=lambda vendor: (vendor.order, vendor.name)))


def find_vendor(headers: Sequence[str], name: str | None = None) -> Vendor:
    """The vendor with this `name`, or else the first that recognises the headers. With neither, its plan is open."""
    if name is None:
        lines = "\n".join(spaced(header)[:200] for header in headers)
        return next((vendor for vendor in vendors() if re.search(vendor.headers, lines, re.MULTILINE)), Vendor())
    known = {vendor.name: vendor for vendor in vendors()}
    if name and name not in known:
        raise InputError("plan_vendor_unknown", name=shortened(name), vendors=listed(sorted(known), 100))
    return known.get(name, Vendor())
