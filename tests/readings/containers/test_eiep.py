import numpy as np
import pandas as pd
import pytest

from wattsieve.core.errors import InputError
from wattsieve.readings.sources import read_recording

REGISTERS = {"X,UN,24": 0.2, "X,CN,17": 0.1, "I,EG,24": 0.05}


def written(tmp_path, edges, adjustment=""):
    times = edges.strftime("%d/%m/%Y %H:%M:%S")
    rows = [
        f"DET,,0000000001AB123,000,{adjustment},21,{register},{times[at][:-1]}1,{times[at + 1]},RD,{kwh},"
        for register, kwh in REGISTERS.items()
        for at in range(len(times) - 1)
    ]
    path = tmp_path / "home.csv"
    path.write_text("\n".join(["HDR,ICPCONS,1.1,RETA,RETA,CUST,01/12/2025,,3,05/04/2025,07/04/2025", *rows]))
    return path


@pytest.mark.parametrize("day", ["2025-04-05", "2025-07-01", "2025-09-27"])
@pytest.mark.parametrize(("zone", "adjustment"), [("Pacific/Auckland", ""), ("Etc/GMT-12", "NZST")])
def test_registers_add_up_across_clock_changes(tmp_path, day, zone, adjustment):
    edges = pd.date_range(day, periods=145, freq="30min", tz=zone)
    frame = read_recording(written(tmp_path, edges, adjustment)).to_frame()
    assert (frame.index[0], len(frame)) == (edges[0], 144)
    np.testing.assert_allclose(frame[["mains", "mains_export"]], [[500, 100]] * 144, atol=0.1)


def test_a_cut_record_is_refused(tmp_path):
    path = written(tmp_path, pd.date_range("2025-07-01", periods=5, freq="30min"))
    path.write_text(path.read_text()[:-30])
    with pytest.raises(InputError, match="row 13"):
        read_recording(path)
