"""What tells a home's hemisphere, and what the report says when nothing does."""

import numpy as np
import pandas as pd
import pytest

from wattsieve import make_report
from wattsieve.cli.report import print_parts
from wattsieve.core.recording import Recording
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.sources import read_recording
from wattsieve.solar.net_meter import with_solar

HOURS = pd.date_range("2023-01-01", periods=364 * 24, freq="h", tz="UTC")
JUNE = np.cos(2 * np.pi * (HOURS.day_of_year.to_numpy() - 172) / 365)


def home(**channels):
    return Recording(int(HOURS[0].timestamp()), 3600, {name: np.float32(one) for name, one in channels.items()})


@pytest.mark.parametrize(
    ("swing", "days", "latitude"), [(0.3, 364, 40), (-0.3, 364, -40), (0, 364, None), (0.3, 99, None)]
)
def test_an_arrays_clear_days_give_the_hemisphere_despite_a_monsoon(swing, days, latitude):
    clouds = np.where((JUNE > 0.5) & (HOURS.day % 4 > 0), 0.3, 1)
    solar = 2000 * (1 + swing * JUNE) * clouds * (np.abs(HOURS.hour - 12) < 4)
    assert with_solar(home(mains=300 - solar, solar=solar).rows(0, 24 * days)).latitude == latitude


def test_changing_offsets_give_the_hemisphere(tmp_path):
    times = HOURS.tz_convert("Australia/Melbourne")
    pd.DataFrame({"time": times, "power (W)": 300 + HOURS.hour}).to_csv(tmp_path / "meter.csv", index=False)
    assert read_recording(tmp_path / "meter.csv", ReadOptions()).latitude < 0


@pytest.mark.parametrize("location", [None, (-37, 145)])
def test_a_southern_winter_is_never_plainly_called_cooling(location, capsys, tmp_path):
    random = np.random.default_rng(0)
    cold = np.roll(JUNE, 24 * 25) + random.normal(0, 0.2, 364).repeat(24)
    heating = 1500 * (cold * (1 + 0.5 * np.cos((HOURS.hour.to_numpy() - 5) * np.pi / 12))).clip(0)
    mains = (
        150 + random.exponential(np.where(HOURS.hour >= 7, 250, 30)) + heating * random.uniform(0.7, 1.3, len(HOURS))
    )
    report = make_report(home(mains=mains), location=location)
    print_parts(report.figures)
    report.write_page(tmp_path / "page.html")
    parts, page = report.figures["appliances"], (tmp_path / "page.html").read_text(encoding="utf-8")
    name = max({"heating", "cooling"} & parts.keys(), key=lambda name: parts[name]["kwh"])
    hedged = {"heating": "eating (or cooling)", "cooling": "ooling (or heating)"}[name]
    assert (hedged in capsys.readouterr().out, hedged in page) == (not location, not location)
    assert name == "heating" or not location
