import numpy as np
import pandas as pd
import pvlib
import pytest

from wattsieve import InputError
from wattsieve.solar.days import quantiles
from wattsieve.solar.sun import Location, local_axes, read_location, sun_directions


@pytest.mark.parametrize("place", [(52, 5), (-33.9, 151.1), (34.1, -117.5), (0, 180)])
def test_the_sun_is_within_a_degree_of_pvlibs(place):
    times = pd.date_range("2011-01-01", "2030-01-01", freq="211h", tz="UTC")
    known = pvlib.solarposition.get_solarposition(times, *place)
    zenith, azimuth = np.radians(known["zenith"]), np.radians(known["azimuth"])
    expected = np.array([np.sin(zenith) * np.sin(azimuth), np.sin(zenith) * np.cos(azimuth), np.cos(zenith)])
    found = local_axes(Location(*place)) @ sun_directions(times.as_unit("s").asi8.astype(float))
    assert (found * expected).sum(axis=0).min() > np.cos(np.radians(1))


@pytest.mark.parametrize("text", ["-33.9,151.1", " -33.9, 151.1 ", "(−33.9°, 151.1°)", (-33.9, 151.1)])
def test_a_location_reads_as_people_paste_it(text):
    assert read_location(text) == (-33.9, 151.1)


@pytest.mark.parametrize("text", ["", "Sydney", "52", "52,1,5,2", "151.1,-33.9", "nan,0", "0,181", 52])
def test_what_is_no_location_is_refused(text):
    with pytest.raises(InputError, match="latitude and a longitude"):
        read_location(text)


def test_quantiles_match_numpys():
    rng, shares = np.random.default_rng(0), [0, 0.13, 0.87, 1]
    values = np.where(rng.random((40, 15)) < 0.3, np.nan, rng.random((40, 15)))
    np.testing.assert_array_equal(quantiles(values, shares), np.nanquantile(values, shares, axis=1, method="nearest"))
    assert np.isnan(quantiles(np.full(3, np.nan), shares)).all()
