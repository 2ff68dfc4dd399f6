import numpy as np
import pandas as pd
import pytest

from wattsieve import InputError
from wattsieve.core.recording import Recording
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.sources import read_recording

HOME = Recording(1_705_276_800, 3600, {"mains": np.ones(48, np.float32)})  # From 15 January 2024


@pytest.fixture
def read(tmp_path):
    def read(text, home=HOME):
        (tmp_path / "weather.csv").write_text(text)
        return read_recording(home, ReadOptions(weather=tmp_path / "weather.csv"))

    return read


@pytest.mark.parametrize(
    "text",
    [
        "time,temperature\n2024-01-15,0\n2024-01-16,10\n",
        "time,temperature\n2024-01-16,10\n2024-01-15,0\n2024-01-15,0\n2024-01-17,-9999\n",
        "Date;Temperatur (°C)\n15.01.2024;0,0\n16.01.2024;10,0\n",
        "time,temperature_2m (°F),apparent_temperature (°F)\n2024-01-15,32,1\n2024-01-16,50,1\n",
        "time,temp (K)\n2024-01-15,273.15\n2024-01-16,283.15\n",
        "date,tmin,tmax\n2024-01-15,-4,4\n2024-01-16,5,15\n",
    ],
)
def test_a_days_mean_stands_at_its_noon(read, text):
    np.testing.assert_allclose(read(text).temperature, np.interp(np.arange(48) + 0.5, [12, 36], [0, 10]), atol=1e-4)


def test_times_with_no_offset_are_on_the_homes_clock(read):
    home = Recording(HOME.start_s, 3600, HOME.channels, "Asia/Tokyo")
    assert read("time,temperature\n2024-01-15 09:00,0\n2024-01-15 10:00,8\n", home).temperature[0] == 4


def test_a_series_serves_and_missing_days_are_noted():
    celsius = pd.Series(5.0, pd.date_range("2024-01-15", periods=12, freq="h", tz="UTC"))
    home = read_recording(HOME, ReadOptions(weather=celsius))
    assert [note.code for note in home.notes] == ["weather_covers_part"]
    assert home.temperature[0] == 5
    assert np.isnan(home.temperature[-1])


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("time,temperature\n2024-01-15,71\n2024-01-16,50\n", "bad_table_cell"),
        ("time,humidity\n2024-01-15,71\n2024-01-16,50\n", "weather_column_missing"),
        ("time,temp 1,temp 2\n2024-01-15,1,2\n2024-01-16,1,2\n", "weather_columns_ambiguous"),
        ("time,temperature\n2024-01-15,-999\n2024-01-16,-999\n", "weather_empty"),
        ("time,temperature\n2023-01-15,1\n2023-01-16,2\n", "weather_of_other_days"),
    ],
)
def test_a_table_that_cannot_serve_is_refused(read, text, code):
    with pytest.raises(InputError) as refusal:
        read(text)
    assert refusal.value.message.code == code
