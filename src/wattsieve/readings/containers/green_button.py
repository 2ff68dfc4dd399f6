"""Green Button XML: an Atom feed whose entries link usage points, reading types and blocks of intervals."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.readings.containers.base import MemoryTable, Table
from wattsieve.readings.containers.cells import listed
from wattsieve.readings.containers.intervals import HOUR_S, Intervals, interval_table, set_aside
from wattsieve.readings.containers.text_files import TextFile
from wattsieve.readings.time.zones import find_zone

# The codes are those of the ESPI schema.
_FLOWS = {"0": "Import", "1": "Import", "19": "Export", "4": "Net"}
_SERVICES = {"0": "electricity", "1": "gas", "2": "water"}
_ELECTRICITY, _WATT_HOURS, _RUNNING_TOTALS = ("0", "1", "2"), "72", ("1", "2", "3", "9")
_SUMMER_TIME_ZONES = {
    -3.5: "America/St_Johns", -4: "America/Halifax", -5: "America/New_York", -6: "America/Chicago",
    -7: "America/Denver", -8: "America/Los_Angeles", -9: "America/Anchorage",
}  # fmt: skip
_RESOURCES = ("UsagePoint", "MeterReading", "ReadingType", "IntervalBlock", "LocalTimeParameters")
_MOST_DEPTH = 100


@dataclass(eq=False)
class _Entry:
    """One entry: the `resource` that it holds, its links by relation, its elements' text by name, and its readings."""

    resource: str = ""
    links: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    fields: dict[str, str] = field(default_factory=dict)
    readings: Intervals = field(default_factory=Intervals)

    def lies_under(self, other: "_Entry") -> bool:
        """Whether the links say that this entry belongs to `other`."""
        below = tuple(f"{address}/" for address in other.links["self"])
        is_related = bool({*self.links["up"], *self.links["self"]} & {*other.links["related"]})
        return is_related or any(address.startswith(below) for address in self.links["self"] + self.links["up"])


def _entries(file: TextFile) -> Iterator[_Entry]:
    """The feed's entries. Each element is dropped once it is read, so the document is never held."""
    from defusedxml.ElementTree import ParseError, iterparse

    entry, parents = _Entry(), []
    try:
        with file.open_text() as text:
            for event, element in iterparse(text, ("start", "end")):
                if event == "start":
                    parents.append(element)
                    if len(parents) > _MOST_DEPTH:
                        raise InputError("not_green_button", file.source)
                    continue
                parents.pop()
                if parents:
                    parents[-1].remove(element)
                name, fields = element.tag.rpartition("}")[2], entry.fields
                if name == "IntervalReading":
                    start, length, value = (fields.pop(key, "") for key in ("start", "duration", "value"))
                    if length != "0":
                        entry.readings.add(float(start or "nan"), float(length or "nan"), float(value or "nan"))
                elif name == "link":
                    entry.links[element.get("rel", "")].append(element.get("href", "").rstrip("/"))
                elif name in _RESOURCES:
                    entry.resource = name
                elif name == "entry":
                    yield entry
                    entry = _Entry()
                elif content := (element.text or "").strip():
                    # A usage point's service comes first, and later elements may have a `kind` too.
                    fields[name] = fields.get(name, content) if name == "kind" else content
    except ParseError as error:
        raise InputError("unreadable_file", file.source, error=str(error)) from error


def _described_blocks(source: str, entries: list[_Entry]) -> Iterator[tuple[_Entry, _Entry | None, _Entry]]:
    """Each block of readings, with its usage point and its reading type: by the links, or else by the order."""
    points, meters, types = ([entry for entry in entries if entry.resource == name] for name in _RESOURCES[:3])
    if not types:
        raise InputError("not_green_button", source)
    by_address = defaultdict(list)
    for kind in types:
        for address in kind.links["self"]:
            by_address[address].append(kind)
    point, kind, passed = points[0] if points else None, types[0], []
    is_first = True
    for entry in entries:
        if entry.resource == "UsagePoint":
            point = entry
        elif entry.resource == "ReadingType":
            kind = entry
            passed.append(tuple(map(entry.fields.get, ("flowDirection", "uom", "powerOfTenMultiplier"))))
        elif entry.readings.starts:
            owners = [meter for meter in meters if entry.lies_under(meter)]
            linked = [each for meter in owners for address in meter.links["related"] for each in by_address[address]]
            if len(set(linked)) != 1 and (len(set(passed)) > 1 or (is_first and not passed and len(types) > 1)):
                raise InputError("green_button_unlinked", source)
            above = [each for each in points if any(inner.lies_under(each) for inner in (entry, *owners))]
            yield entry, above[0] if len(above) == 1 else point, linked[0] if len(set(linked)) == 1 else kind
            passed, is_first = [], False


def _zone(entries: list[_Entry]) -> str:
    local = next((entry.fields for entry in entries if entry.resource == "LocalTimeParameters"), {})
    hours = int(local.get("tzOffset", 0)) / HOUR_S
    if int(local.get("dstOffset", 0)) and local.get("dstStartRule", "").upper() != "FFFFFFFF":
        return _SUMMER_TIME_ZONES.get(hours, "UTC")
    return find_zone(f"{hours:+g}") or "UTC"


def _other_measure(block: _Entry, point: _Entry | None, kind: dict[str, str]) -> str | None:
    """What a block measures, unless that is electrical energy in each interval."""
    service = point.fields.get("kind", "0") if point else "0"
    if service != "0" or kind.get("commodity", "0") not in _ELECTRICITY:
        return _SERVICES.get(service if service != "0" else "", "another commodity")
    if kind.get("uom") != _WATT_HOURS or kind.get("flowDirection", "1") not in _FLOWS:
        return f"unit code {kind.get('uom')}, flow code {kind.get('flowDirection')}"
    values = np.asarray(block.readings.values)
    # Some utilities call their intervals cumulative.
    rises = values[0] > 0 and (np.diff(values) >= 0).all()
    return "running totals" if kind.get("accumulationBehaviour") in _RUNNING_TOTALS and rises else None


def _volumes_table(source: str, entries: list[_Entry], service: str) -> Table:
    """The readings of a file that has only gas or water, under a header that is never taken for electricity."""
    starts = np.concatenate([entry.readings.starts for entry in entries]).astype(np.int64)
    values = np.concatenate([entry.readings.values for entry in entries])
    return MemoryTable(
        source, ["start", f"{service} (m3)"], [pa.array(starts, pa.timestamp("s", "UTC")), pa.array(values)]
    )


def green_button_table(file: TextFile) -> Table:
    """Import and export for each electrical usage point of a Green Button file."""
    entries = list(_entries(file))
    flows: dict[object, dict[str, Intervals]] = defaultdict(lambda: defaultdict(Intervals))
    others = []
    for block, point, kind in _described_blocks(file.source, entries):
        if other := _other_measure(block, point, kind.fields):
            others.append(other)
            continue
        flow, scale = (
            _FLOWS[kind.fields.get("flowDirection", "1")],
            float(f"1e{kind.fields.get('powerOfTenMultiplier', 0)}"),
        )
        # A feed may repeat a usage point before each day.
        readings = flows[tuple(point.links["self"]) or point if point else None][flow]
        for start, length, value in zip(
            block.readings.starts, block.readings.lengths, block.readings.values, strict=True
        ):
            readings.add(start, length, (abs(value) if flow == "Export" else value) * scale / 1000)
    if not flows and others and {*others} <= {"gas", "water"}:
        # Not an error, since it may have come in one archive with the electricity.
        return _volumes_table(file.source, entries, others[0])
    notes, series = set_aside(file.source, others, not flows), []
    for number, meter in enumerate(flows.values(), 1):
        if "Net" in meter and len(meter) > 1:
            spare = ["Net"] if len(meter) == 3 else [flow for flow in meter if flow != "Net"]
            notes.append(Message("series_derived", series=listed(spare)))
            del meter[spare[0]]
        series += [(flow + f" meter {number}" * (len(flows) > 1), readings) for flow, readings in meter.items()]
    return interval_table(file.source, series, _zone(entries), notes)
