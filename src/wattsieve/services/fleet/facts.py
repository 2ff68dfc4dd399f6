"""One home's columns of the summary, by the report's own sums."""

from collections.abc import Collection

from wattsieve.appliances.catalogue import kind_of
from wattsieve.appliances.names import ALWAYS_ON, is_found_name, without_number
from wattsieve.core.clock import HOUR_S, iso_time
from wattsieve.core.recording import Recording
from wattsieve.core.verdicts import UNRELIABLE
from wattsieve.engines.interval.engine import LEAST_SHARE
from wattsieve.engines.periods import LEAST_DAYS
from wattsieve.insights.usage.ledger import Ledger
from wattsieve.insights.usage.parts import MEASURED, Parts
from wattsieve.insights.usage.totals import find_peaks
from wattsieve.readings.summary import coarse_rounding_watts
from wattsieve.services.fleet.outcomes import NO, YES, Row


def is_named_load(name: str) -> bool:
    """Whether a part is a load that a home has or has not."""
    return name != ALWAYS_ON and not is_found_name(name)


def is_large_load(name: str) -> bool:
    """Whether it runs for hours at a time, as heating and a car charger do."""
    return kind_of(without_number(name)).behaviour == "long"


def usage_facts(parts: Parts, ledger: Ledger, flexible: Collection[str]) -> Row:
    """The span, the totals, the peak and the solar, and the kWh of the `flexible` parts."""
    home, sums, peaks = parts.recording, ledger.sums, find_peaks(parts, ledger)
    facts: Row = {
        "start": iso_time(home.start_s),
        "end": iso_time(home.end_s),
        "zone": home.zone,
        "period_s": home.period_s,
        "coverage": float(sums["known_s"]) / (home.end_s - home.start_s),
        "mains_kwh": float(sums["used"]),
        "import_kwh": float(sums["imported"]),
        "export_kwh": float(sums["exported"]),
        **_solar_facts(home),
    }
    if peaks:
        facts["peak_kw"] = peaks[0]["watts"] / 1000
    if sums["known_s"] > sums["untimed_s"]:
        kwh = {name: float(ledger.kwh[name].sum()) for name in flexible}
        facts["shiftable_kwh"] = sum((kwh[name] for name in kwh if parts.is_trusted(name)), 0.0)
        facts["flexible_unreliable_kwh"] = sum((kwh[name] for name in kwh if not parts.is_trusted(name)), 0.0)
    return facts


def _solar_facts(home: Recording) -> Row:
    """These stay empty where the home exports for an unknown reason."""
    if solar := home.solar_estimate:
        return {"solar_kwh": solar.kwh, "solar_verdict": solar.verdict, "solar_peak_kw": solar.peak_kw}
    if "solar" in home.channels:
        return {"solar_kwh": home.kwh(home.channels["solar"]), "solar_verdict": MEASURED}
    return {} if home.kwh(home.exported) else {"solar_kwh": 0.0}


def loads_found(parts: Parts, facts: Row, sought: Collection[str], is_presence_judged: bool) -> dict[str, str]:
    """`yes`, `unreliable` or `no` for solar and each load that was `sought`, unless the readings cannot tell.

    A model that does not judge presence finds a little of its large loads in any home, so these must then stand out.
    """
    home, answers = parts.recording, {}
    is_rounded = coarse_rounding_watts(home) > 0
    for name in filter(is_named_load, sought):
        least_kwh = LEAST_SHARE * float(facts["mains_kwh"]) * (is_large_load(name) and not is_presence_judged)
        is_found = name in parts.watts and home.kwh(parts.watts[name]) > least_kwh
        if is_found:
            answers[name] = YES if parts.is_trusted(name) else UNRELIABLE
        elif not is_rounded:
            answers[name] = NO
    if facts.get("solar_kwh"):
        answers["solar"] = UNRELIABLE if facts["solar_verdict"] == UNRELIABLE else YES
    elif "solar_kwh" in facts and home.period_s <= HOUR_S:
        answers["solar"] = NO
    # In a few days a load may just not have run.
    return {name: answer for name, answer in answers.items() if answer != NO or home.days_read >= LEAST_DAYS}
