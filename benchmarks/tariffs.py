"""Bills for real homes' years under tiers, demand charges and net metering, against NREL's PySAM (Utilityrate5).

    python benchmarks/tariffs.py [HOME ...]

Both read the same rates in OpenEI's format, whose prices are made up. PySAM's year starts on a Monday and has no leap
day and no clock changes, so each home's readings are laid on 2018 in UTC, by their local date and time.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import DATA
from PySAM import Utilityrate5
from PySAM.UtilityRateTools import URDBv8_to_ElectricityRates

from wattsieve.core.recording import Recording
from wattsieve.insights.tariffs.tariff import read_tariff
from wattsieve.insights.usage.ledger import make_ledger
from wattsieve.insights.usage.parts import Parts

ZONES = {
    "ausgrid": "Etc/GMT-10",
    "fontana": "Etc/GMT+8",
    "opsd": "Etc/GMT-1",
    "swisshp": "Etc/GMT-1",
    "uci": "Etc/GMT-1",
}
LEAST_KNOWN = 0.9
SUMMER = [5 <= month <= 8 for month in range(12)]
ALL_YEAR = [[0] * 24 for _ in range(12)]
OFF_PEAK = [[2 * summer] * 24 for summer in SUMMER]
PEAK = [[2 * summer + (16 <= hour < 21) for hour in range(24)] for summer in SUMMER]


def tiers(prices, limits=(), **more):
    return [
        {"rate": price, **more, **({"max": limits[n]} if n < len(limits) else {})} for n, price in enumerate(prices)
    ]


def energy(structure, weekday=PEAK, weekend=OFF_PEAK):
    return {"energyratestructure": structure, "energyweekdayschedule": weekday, "energyweekendschedule": weekend}


def baseline(**more):
    """Two seasons with a peak each, and a daily allowance at a lower price."""
    prices = [(0.28, 9), (0.33, 9), (0.30, 13), (0.42, 13)]
    return energy([tiers([p, p + 0.09], [most], unit="kWh daily", adj=0.004, **more) for p, most in prices])


BLOCKS = energy([tiers([0.11, 0.16, 0.24], [250, 600])], ALL_YEAR, ALL_YEAR)
FIXED = {"fixedchargefirstmeter": 11.5, "fixedchargeunits": "$/month"}
FLAT_DEMAND = {
    "flatdemandstructure": [tiers([4, 7], [3]), tiers([9, 14], [3])],
    "flatdemandmonths": [*map(int, SUMMER)],
}
PEAK_DEMAND = {
    "demandratestructure": [tiers([price, 1.5 * price], [2], adj=0.2) for price in (1, 8, 2, 15)],
    "demandweekdayschedule": PEAK,
    "demandweekendschedule": OFF_PEAK,
}
NET_BILLING = {"dgrules": "Net Billing Instantaneous"}
RATES = {
    "Tiers, net metering": BLOCKS | FIXED,
    "Tiers, net billing": BLOCKS | FIXED | NET_BILLING,
    "Daily tiers in bands, net metering": baseline() | FIXED | {"dgrules": "Net Metering"},
    "Daily tiers in bands, net billing with a sell rate": baseline(sell=0.05) | FIXED | NET_BILLING,
    "Tiered demand by season": BLOCKS | FLAT_DEMAND | NET_BILLING,
    "Tiered demand by band and by season": baseline() | FIXED | FLAT_DEMAND | PEAK_DEMAND,
    "Monthly minimum, net metering": BLOCKS | FIXED | {"mincharge": 45, "minchargeunits": "$/month"},
    "Monthly minimum, net billing": baseline(sell=0.05) | NET_BILLING | {"mincharge": 90, "minchargeunits": "$/month"},
    "Yearly minimum": BLOCKS | FIXED | {"mincharge": 700, "minchargeunits": "$/year"},
}


def year_of(path):
    """The home's first reading for each date and time of a year, in watts. None if too many are missing."""
    watts = pd.read_parquet(path)["mains"].astype(float)
    step, zone = watts.index[1] - watts.index[0], ZONES.get(path.stem.split("_")[0].rstrip("0123456789"))
    if zone is None:
        return None
    wall = watts.index.tz_convert(zone)
    year = pd.date_range("2018-01-01", "2019-01-01", freq=step, inclusive="left")

    def key(times):
        return (times.month * 32 + times.day) * 1440 + times.hour * 60 + times.minute

    laid = pd.Series(watts.groupby(key(wall)).first().reindex(key(year)).to_numpy(), year)
    # PySAM has no notion of a gap.
    return laid.fillna(0).astype(np.float32) if laid.notna().mean() >= LEAST_KNOWN else None


def pysam_bills(rate, watts):
    """The year's bill, and each month's."""
    # Its converter edits the schedules in place, so no two may be one list.
    model, kw = Utilityrate5.new(), watts.to_numpy(float) / 1000
    model.ElectricityRates.assign(URDBv8_to_ElectricityRates(json.loads(json.dumps(rate))) | {"rate_escalation": [0]})
    model.Lifetime.assign({"analysis_period": 1, "inflation_rate": 0, "system_use_lifetime_output": 0})
    model.SystemOutput.assign({"gen": np.maximum(-kw, 0).tolist(), "degradation": [0]})
    model.Load.load = np.maximum(kw, 0).tolist()
    model.execute()
    return model.Outputs.utility_bill_w_sys[1], np.array(model.Outputs.year1_monthly_utility_bill_w_sys)


def our_bills(tariff, watts):
    step_s = int((watts.index[1] - watts.index[0]).total_seconds())
    recording = Recording(int(watts.index[0].timestamp()), step_s, {"mains": watts.to_numpy()}, "UTC")
    ledger = make_ledger(Parts(recording, recording.imported, {}, {}), tariff)
    cost = ledger.home["bought"] - ledger.home["sold"] + ledger.home["standing"]
    return ledger.total_cost, cost.groupby(ledger.wall.month).sum().to_numpy()


def main():
    paths = [
        p for p in sorted((DATA / "meters").glob("*.parquet")) if p.stem.split("_")[0] in sys.argv or not sys.argv[1:]
    ]
    homes = {path.stem: watts for path in paths if (watts := year_of(path)) is not None}
    print(f"{len(homes)} homes, of which {sum((watts < 0).any() for watts in homes.values())} export\n")
    print("| Rate | Largest difference in a year | In a month, $ |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name, rate in RATES.items():
            (path := Path(folder, "rate.json")).write_text(json.dumps({"items": [rate]}))
            tariff = read_tariff(path)
            bills = [(*our_bills(tariff, watts), *pysam_bills(rate, watts)) for watts in homes.values()]
            year = max(abs(ours - theirs) / max(abs(theirs), 1) for ours, _, theirs, _ in bills)
            month = max(np.abs(ours - theirs).max() for _, ours, _, theirs in bills)
            # PySAM's months leave out a yearly minimum.
            print(f"| {name} | {year:.6%} | {'' if rate.get('minchargeunits') == '$/year' else f'{month:.6f}'} |")


if __name__ == "__main__":
    main()
