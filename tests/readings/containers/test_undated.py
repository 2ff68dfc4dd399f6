import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from wattsieve import InputError

STARTS = pd.date_range("2025-06-14", periods=96, freq="30min", tz="Europe/Paris")
ENDS = STARTS + pd.Timedelta("30min")
USE = 300 + np.arange(96) * 37 % 500
SOLAR = np.round(2000 * np.sin((np.arange(96) % 48 - 12) / 24 * np.pi).clip(0)).astype(int)
DRAWN, SENT = np.maximum(USE - SOLAR, 0), np.maximum(SOLAR - USE, 0)


@pytest.mark.parametrize("thousands", ["", "."])
def test_edf_has_a_row_for_each_date(read, thousands):
    lines = ["Récapitulatif de mes puissances atteintes en W", ""]
    lines.append("Date et heure de relève par le distributeur;Puissance atteinte (W);Nature de la donnée")
    for row in range(95, -1, -1):
        lines += [f"{STARTS[row]:%d/%m/%Y};;"] * (row % 48 == 47)
        lines.append(f"{ENDS[row]:%T};{2 * USE[row]:_};Réelle".replace("_", thousands))
    found = read("\n".join(lines).encode("cp1252"), zone="Europe/Paris")
    assert found.start_s == STARTS[0].timestamp()
    assert_allclose(found.mains, 2 * USE)


@pytest.mark.parametrize(
    ("names", "mean"),
    [
        ("Direktverbrauch|Netzbezug|Gesamtverbrauch|Netzeinspeisung|PV-Erzeugung", "Mittelwerte"),
        ("Direct consumption|External energy supply|Total consumption|Grid feed-in|PV power generation", "Mean values"),
    ],
)
def test_sma_has_the_date_in_the_name(read, names, mean):
    header = " ;" + ";".join(f"{name} / {mean} [W]" for name in names.split("|"))
    values = np.column_stack([USE - DRAWN, DRAWN, USE, SENT, SOLAR])
    lines = [f'"=""{end:%R}""";' + ";".join(map(str, row)) for end, row in zip(ENDS, values, strict=True)]
    days = ((f"Energy_2025_06_{14 + day}.csv", "\n".join([header, *lines[48 * day :][:48]])) for day in (0, 1))
    found = read(*days, zone="Europe/Paris")
    assert (found.start_s, found.appliances) == (STARTS[0].timestamp(), [])
    assert_allclose([found.imported, found.exported, found.consumption], [DRAWN, SENT, USE])


def test_aiseg2(read):
    times = STARTS.tz_localize(None).tz_localize("Asia/Tokyo")
    columns = {
        "計測日時": times.strftime("%Y%m%d%H%M%z"),
        "太陽光発電(創蓄パワコン)": "-",
        "蓄電池充電": "-",
        "蓄電池放電": "-",
    }
    columns |= {"主幹買電": DRAWN, "主幹売電": SENT, "太陽光発電(PV1)": SOLAR, "太陽光発電(PV2)": "-", "無効1": "-"}
    found = read(pd.DataFrame(columns | {"冷蔵庫": USE // 9, "使用電力量": USE, "ガス使用量": 3}))
    assert (found.start_s, len(found.appliances)) == (times[0].timestamp(), 1)
    assert_allclose([found.imported, found.exported, found.consumption], 2 * np.array([DRAWN, SENT, USE]))


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("name", "above"), [("log_2025-06-14.csv", []), ("log.csv", ["2025-06-14,"])])
def test_a_night_is_not_folded_into_one_date(read, order, name, above):
    lines = [f"{start:%R},{watts}" for start, watts in zip(STARTS[36:60], USE, strict=False)]
    with pytest.raises(InputError) as caught:
        read((name, "\n".join(["Time,Power (W)", *above, *lines[::order]])))
    assert caught.value.message.code == "undated_rows_pass_midnight"


def test_the_date_may_be_in_a_title_above_hours_in_words(read):
    rows = [f"{hour % 12 or 12}  {'ap'[hour // 12]}.m.,,{0.2 + hour % 5 / 10},0.1" for hour in range(24)]
    lines = ["Time,Usage mid-peak (kWh),Usage low-tier (kWh),Usage high-tier (kWh)", *rows]
    found = read("\n".join(["# Your hourly usage (2023-02-15)", *lines]))
    assert (found.start_s, found.period_s, found.appliances) == (1676419200, 3600, [])
    assert found.kwh(found.mains) == pytest.approx(11.8)
    with pytest.raises(InputError):
        read("\n".join(["# Downloaded on 2023-02-17", *lines]))


def test_json_is_refused_by_name(read):
    with pytest.raises(InputError, match="it is JSON"):
        read('{\n  "data": [\n    {"time": "2025-06-01T23:00:00Z", "power": 212}\n  ]\n}')
