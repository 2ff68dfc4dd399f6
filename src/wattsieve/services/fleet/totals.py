"""The fleet's counts and totals, summed as homes finish."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from wattsieve.core.verdicts import UNRELIABLE
from wattsieve.services.fleet.hours import AVERAGE_DAY, COINCIDENT
from wattsieve.services.fleet.outcomes import NO, YES, Outcome
from wattsieve.services.fleet.peaks import Peak
from wattsieve.services.fleet.tables import FleetLoad

_CAUSES_KEPT = 20
_SUMMED = ("mains_kwh", "import_kwh", "export_kwh", "solar_kwh", "shiftable_kwh", "flexible_unreliable_kwh")


@dataclass
class FleetCosts:
    """The bills of the homes that the tariff in use could price, and those that every tariff could, by tariff.

    `with_notes` counts the priced homes whose bills assume something, or leave it out.
    """

    currency: str = ""
    homes: int = 0
    unpriced: int = 0
    with_notes: int = 0
    cost: float = 0.0
    may_cost_more: bool = False
    is_estimated: bool = False
    shifting_saving: float = 0.0
    compared: int = 0
    _by_tariff: dict[str, dict[str, Any]] = field(default_factory=dict)

    def add(self, outcome: Outcome) -> None:
        """Count one finished home."""
        if "cost" not in outcome.pricing:
            self.unpriced += 1
            return
        self.homes += 1
        self.with_notes += bool(outcome.pricing.get("cost_notes"))
        self.cost += float(outcome.pricing["cost"])
        self.shifting_saving += float(outcome.pricing.get("shifting_saving", 0))
        self.may_cost_more |= "cost_most" not in outcome.pricing
        self.is_estimated |= outcome.pricing["cost_least"] != outcome.pricing["cost"]
        self.compared += bool(outcome.bills)
        for bill in outcome.bills:
            totals = self._by_tariff.setdefault(bill["name"], {"cost": 0.0, "may_cost_more": False, "cheapest_for": 0})
            totals["cost"] += bill["cost"]
            totals["may_cost_more"] |= bill["may_cost_more"]
            totals["cheapest_for"] += bill["name"] == outcome.pricing.get("cheapest_tariff")

    def figures(self) -> dict[str, Any]:
        """What `--json` prints of them."""
        ranked = sorted(self._by_tariff.items(), key=lambda item: item[1]["cost"])
        return {
            "currency": self.currency,
            "homes": self.homes,
            "unpriced": self.unpriced,
            "with_notes": self.with_notes,
            "cost": self.cost if self.homes else None,
            "may_cost_more": self.may_cost_more,
            "is_estimated": self.is_estimated,
            "shifting_saving": self.shifting_saving if self.homes else None,
            "compared": self.compared,
            "tariffs": [{"name": name, **totals} for name, totals in ranked],
        }


@dataclass
class FleetResult:
    """A run's totals: how many homes were split, skipped as already split, or failed, and their summed `load`.

    `repriced` counts those of the skipped whose tariffs had changed. `causes` has the first few failures by home, and
    `cost_causes` the first few homes that a tariff could not price; the summary file has them all. `passed_over` has
    the first few entries that were wattsieve's own outputs and no homes, each with its kind.
    """

    split: int = 0
    skipped: int = 0
    repriced: int = 0
    failed: int = 0
    causes: dict[str, str] = field(default_factory=dict)
    cost_causes: dict[str, str] = field(default_factory=dict)
    passed_over: dict[str, str] = field(default_factory=dict)
    load: FleetLoad = field(default_factory=FleetLoad)
    costs: FleetCosts | None = None
    peaks: dict[str, Peak] = field(default_factory=dict)
    _kwh: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    _answers: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    _zones: Counter[str] = field(default_factory=Counter)
    _span: list[str] = field(default_factory=list)
    _timed_homes: int = 0
    _wait_hours: float = 0.0

    def add(self, outcome: Outcome) -> None:
        """Count one home's outcome."""
        if outcome.passed_over:
            _keep(self.passed_over, outcome.home, outcome.passed_over)
        elif outcome.cause:
            self.failed += 1
            _keep(self.causes, outcome.home, outcome.cause)
        else:
            self.skipped += outcome.was_finished
            self.repriced += outcome.was_repriced
            self.split += not outcome.was_finished
            self._add_figures(outcome)

    def _add_figures(self, outcome: Outcome) -> None:
        facts = outcome.facts
        self.load.add(outcome)
        if self.costs:
            self.costs.add(outcome)
        if cause := outcome.pricing.get("cost_cause"):
            _keep(self.cost_causes, outcome.home, str(cause))
        kwh = {column: float(facts.get(column, 0)) for column in _SUMMED}
        kwh["estimated"] = kwh["solar_kwh"] * ("solar_peak_kw" in facts)
        if "solar" in outcome.unreliable:
            # Whatever the meter did not see rests on the estimate.
            kwh |= {
                "unreliable_solar": kwh["solar_kwh"],
                "unreliable_use": max(kwh["mains_kwh"] - kwh["import_kwh"], 0),
            }
        for name, value in kwh.items():
            self._kwh[name] += value
        for name, answer in outcome.loads.items():
            self._answers[name][answer] += 1
        self._zones[str(facts["zone"])] += 1
        times = [*self._span, str(facts["start"]), str(facts["end"])]
        self._span = [min(times), max(times)]
        self._timed_homes += "shiftable_kwh" in facts
        self._wait_hours = max(self._wait_hours, outcome.wait_hours)

    @property
    def figures(self) -> dict[str, Any]:
        """What `--json` prints and the page shows. Each `unreliable_kwh` is a part of the `kwh` beside it."""
        homes, kwh = self.split + self.skipped, self._kwh
        zone = self._zones.most_common(1)[0][0] if homes else "UTC"
        is_priced = bool(self.costs and self.costs.homes)
        peaks = {basis: peak.figures(zone, self._wait_hours, is_priced) for basis, peak in self.peaks.items()}
        return {
            "split": self.split,
            "skipped": self.skipped,
            "repriced": self.repriced,
            "failed": self.failed,
            "homes": homes,
            "timed_homes": self._timed_homes,
            "start": min(self._span, default=None),
            "end": max(self._span, default=None),
            "zone": zone,
            "use": {"kwh": kwh["mains_kwh"], "unreliable_kwh": kwh["unreliable_use"]},
            "import_kwh": kwh["import_kwh"],
            "export_kwh": kwh["export_kwh"],
            "solar": {
                "kwh": kwh["solar_kwh"],
                "estimated_kwh": kwh["estimated"],
                "unreliable_kwh": kwh["unreliable_solar"],
            },
            "shiftable_kwh": kwh["shiftable_kwh"],
            "flexible_unreliable_kwh": kwh["flexible_unreliable_kwh"],
            "appliances": self.load.figures(),
            "loads": {
                name: {one: answers[one] for one in (YES, UNRELIABLE, NO)} | {"unknown": homes - answers.total()}
                for name, answers in self._answers.items()
            },
            "costs": self.costs and self.costs.figures(),
            "peaks": {basis: peaks.get(basis) for basis in (COINCIDENT, AVERAGE_DAY)},
        }


def _keep(first_few: dict[str, str], home: str, text: str) -> None:
    if len(first_few) < _CAUSES_KEPT:
        first_few[home] = text
