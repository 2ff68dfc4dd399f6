"""Does the first finding name a known change, with its cost, and claim none where nothing changed?

    WATTSIEVE_DATA=FOLDER python benchmarks/changes.py [ROUNDS]

Each trial is a whole report from the mains alone, with no weather, on a year of a home that did not choose the
thresholds. The changes are simulated, and scripts/change_trials.py makes them.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from wattsieve import make_report

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "scripts"))
from change_trials import EXPORT_PRICE, LATE_DAYS, PRICE, SCORED_HOMES, TOLERANCE, Change, bill, lay, read_years

NAMED_AS = {
    "timer": {"timed", "large", "part"},
    "car": {"timed", "large", "part"},
    "base": {"base"},
    "price": {"price"},
}
SHUFFLED_DAYS = 28


def report(year: pd.DataFrame, folder: Path, change: Change | None = None) -> dict:
    """The figures of `year` with `change` laid over it. Prices always come as a table, so that a rise could be seen."""
    mains = year["mains"] + (change.watts if change else 0)
    times = pd.date_range(year.index[0].normalize(), year.index[-1] + pd.Timedelta(days=2), freq="D")
    prices = PRICE * (1 + change.rise * (times >= change.start)) if change else PRICE
    pd.DataFrame({"time": times.tz_convert("UTC"), "price": prices}).to_csv(folder / "prices.csv", index=False)
    (folder / "tariff.toml").write_text(f'price = "prices.csv"\nexport_price = {EXPORT_PRICE}\n')
    return make_report(mains.to_frame("mains"), tariff=folder / "tariff.toml", zone=str(year.index.tz)).figures


def shuffled(year: pd.DataFrame) -> pd.DataFrame:
    """The year with each day moved by up to four weeks: its seasons stay, but no step of its own does."""
    rows = int(pd.Timedelta(days=1) / (year.index[1] - year.index[0]))
    days = year["mains"].to_numpy()[: len(year) // rows * rows].reshape(-1, rows)
    order = np.argsort(np.arange(len(days)) + np.random.default_rng(0).uniform(0, SHUFFLED_DAYS, len(days)))
    return pd.DataFrame({"mains": days[order].ravel()}, year.index[: days.size])


def claims(figures: dict) -> list[str]:
    """Every lasting change and health alert, on the first screen or not."""
    return [
        f"{one['kind']} since {one['since']}" for one in figures["changes"]["lasting"] + figures["health"]["alerts"]
    ]


def score(figures: dict, year: pd.DataFrame, change: Change) -> dict:
    first = figures["changes"]["lasting"][0] if figures["findings"][0]["section"] == "changes" else None
    is_named = bool(first) and first["kind"] in NAMED_AS[change.kind] and first["share"] > 0
    is_named = is_named and abs((pd.Timestamp(first["since"]).date() - change.start.date()).days) <= LATE_DAYS
    error = first["cost"] / (bill(year, change) - bill(year)) - 1 if is_named else np.nan
    size = "any" if change.kind == "car" else f"{change.share:.0%}"
    outcome = {"named": is_named, "right": abs(error) <= TOLERANCE, "other": bool(first) and not is_named}
    return {"kind": change.kind, "size": size, "error": error} | outcome


def main(rounds: int, folder: Path) -> None:
    trials, claimed = [], {"untouched": [], "shuffled": []}
    for home in SCORED_HOMES:
        for year in read_years(home):
            for name, readings in (("untouched", year), ("shuffled", shuffled(year))):
                claimed[name].append(found := claims(report(readings, folder)))
                print(f"{home} from {year.index[0].date()}, {name}: {'; '.join(found) or 'no change'}", flush=True)
            trials += [score(report(year, folder, one), year, one) for one in lay(home, year, rounds)]
    table = pd.DataFrame(trials)
    sums = {"trials": ("named", "size"), "named": ("named", "sum"), "and costed": ("right", "sum")}
    sums["another change"] = ("other", "sum")
    table["error"] = table["error"].abs()
    errors = {"median error": ("error", "median"), "worst": ("error", "max")}
    print(table.groupby(["kind", "size"]).agg(**sums, **errors).round(2).to_string())
    print(f"Of {len(table)} changes, {table['named'].mean():.0%} named; {table['right'].mean():.0%} also costed.")
    for name, years in claimed.items():
        print(f"Of {len(years)} {name} years, {sum(map(bool, years))} claim a change or have a health alert.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(int(sys.argv[1]) if sys.argv[1:] else 3, Path(scratch))
