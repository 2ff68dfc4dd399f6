"""What vendors call their columns. To support another, add a row."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

IGNORE = ""


@dataclass(frozen=True)
class Vendor:
    """The rules for one vendor's export. Its patterns see headers in lower case, with spaces for underscores.

    `signature` is searched for in the headers, one to a line. The first of `rewrites` that matches a whole header puts
    it in the words that `headers.py` knows, where `circuit:` starts a submeter's name and `chief` gives the rank
    `PREFERRED`. `device` finds a prefix that the headers share. `energy` says whether energy is a `register` or per
    `interval`. `zone` is where the vendor's customers live, and is used only if the file's offsets agree.
    `logs_changes` is true if a row is written only when the value changes.
    """

    name: str
    signature: str
    rewrites: tuple[tuple[str, str], ...] = ()
    device: str | None = None
    date_order: str | None = None
    energy: str | None = None
    zone: str | None = None
    logs_changes: bool = False


VENDORS = (
    Vendor(
        "Home Assistant",
        r"^last (changed|updated)$",
        ((r"(sun|weather|person|automation|climate|zone|update|device tracker)\..*", IGNORE),),
        energy="register",
        logs_changes=True,
    ),
    Vendor(
        "Emporia",
        r"^time bucket",
        (
            (r"(?:.*-)?balance \(.*", IGNORE),
            (r"mains ([abc]) (\(.*)", r"chief mains phase \1 \2"),
            (r"(?:.*-)?solar/generation-?(.*) (\(.*)", r"solar array \2"),
            (r"(.*)-mains ([abc]) (\(.*)", r"circuit: \1 \3"),
            (r"(?:[^-]*-)?(.+ \(.*)", r"circuit: \1"),
        ),
        device=r"(.*[- ])mains [abc] \(",
        date_order="mdy",
        energy="interval",
    ),
    Vendor(
        "eGauge",
        r"^date & time$(?s:.*)\[kwh?\]$|\[kwh?\]$(?s:.*)^date & time$",
        (
            (r"(?:grid|mains|use|usage)\* (\[kvah?\])", r"mains \1"),
            (r".*[*+] \[.*", IGNORE),
            (r"(?:use|usage|total usage) (\[.*)", r"chief use \1"),
            (r"(?:gen|generation|total generation) (\[.*)", r"chief solar \1"),
            (r"\d+ ?: ?((?:grid|mains?|solar|pv)(?: (?:leg |phase |l)?\w)? \[.*)", r"\1"),
            (r"\d+ ?: ?(.* \[kwh?\])", r"circuit: \1"),
        ),
    ),
    Vendor(
        "Shelly Pro",
        r"^([abc] )?total act energy$",
        (
            (r"([abc]) total act energy", r"import phase \1 wh"),
            (r"([abc]) total act ret energy", r"export phase \1 wh"),
            (r"([abc]) lag react energy", r"mains phase \1 varh"),
            (r"([abc]) lead react energy", r"mains leading phase \1 varh"),
            (r"total act energy", "import wh"),
            (r"total act ret energy", "export wh"),
            (r".*", IGNORE),
        ),
        energy="interval",
    ),
    Vendor(
        "Shelly",
        r"^active energy wh",
        (
            (r"active energy wh \(([abc123])\)", r"import phase \1 wh"),
            (r"returned energy wh \(([abc123])\)", r"export phase \1 wh"),
            (r"active energy wh", "import wh"),
        ),
        energy="interval",
    ),
    Vendor("HomeWizard", r"^import t1 k ?wh$", energy="register"),
    Vendor(
        "DSMR-reader",
        r"^electricity ?1\b|^electricity (currently )?delivered",
        (
            (r".*\b(cost|price|reading)\b.*|phase .*|extra device .*", IGNORE),
            (r"electricity currently delivered", "import kw"),
            (r"electricity currently returned", "export kw"),
            (r"electricity (delivered|returned) (\d)", r"\1 tariff \2 kwh"),
            (r"electricity ?(\d) returned.*", r"export tariff \1 kwh"),
            (r"electricity ?(\d)\b.*", r"import tariff \1 kwh"),
        ),
        zone="Europe/Amsterdam",
    ),
    Vendor(
        "a UK supplier",
        r"^consumption \(kwh\)$(?s:.*)^start$|^start$(?s:.*)^consumption \(kwh\)$",
        energy="interval",
        zone="Europe/London",
    ),
    Vendor("Green Button", r"^type$(?s:.*)^start time$|^start time$(?s:.*)^type$", date_order="mdy", energy="interval"),
    Vendor(
        "the UCI household data set",
        r"^global active power$",
        ((r"sub metering (\d)", r"circuit: sub metering \1 wh"), (r"global intensity", IGNORE)),
        date_order="dmy",
    ),
)
UNKNOWN_VENDOR = Vendor("", "")


def spaced(header: str) -> str:
    """A header in lower case, with single spaces for underscores and whitespace."""
    return " ".join(header.lower().replace("_", " ").split())


def find_vendor(headers: Sequence[str]) -> Vendor:
    """The first vendor whose signature matches the headers, or `UNKNOWN_VENDOR`."""
    lines = "\n".join(spaced(header)[:200] for header in headers)
    return next((vendor for vendor in VENDORS if re.search(vendor.signature, lines, re.MULTILINE)), UNKNOWN_VENDOR)


def standard_headers(headers: Sequence[str], vendor: Vendor) -> list[str]:
    """Each header as the vendor's rules rewrite it. One that no rule matches comes back as it was."""
    devices = (re.match(vendor.device, spaced(header)) for header in headers if vendor.device)
    prefix = next((device[1] for device in devices if device), "")

    def rewritten(header: str) -> str:
        text = spaced(header)[:200].removeprefix(prefix)
        matches = ((re.fullmatch(pattern, text), words) for pattern, words in vendor.rewrites)
        return next((match.expand(words) for match, words in matches if match), header)

    return [rewritten(header) for header in headers]
