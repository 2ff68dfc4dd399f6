"""One simulated home, written in random combinations of the conventions that downloads use. None may be misread."""

import io
import zipfile
from collections import Counter
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
import pytest

from wattsieve import InputError
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.sources import read_recording

ZONE = "Europe/Berlin"
# For each language: the time, its start, its end, the date, a label, a value, then the flows.
KEYS = ("time", "start", "end", "date", "label", "value", "import", "export", "solar", "use", "charge", "discharge")
WORDS = {
    "en": "Time|Start|End|Date|Direction|Value|Import|Export|Solar|Home consumption|Battery charge|Battery discharge",
    "nl": "Tijd|Van|Tot|Datum|Register|Volume|Afname|Teruglevering|Zonnepanelen|Huisverbruik|Batterij laden|"
    "Batterij ontladen",
    "de": "Zeit|Von|Bis|Datum|Richtung|Wert|Netzbezug|Einspeisung|PV Erzeugung|Hausverbrauch|Batterie Ladung|"
    "Batterie Entladung",
    "fr": "Heure|Début|Fin|Date|Sens|Valeur|Soutirage|Injection|Production solaire|Consommation totale|"
    "Charge batterie|Décharge batterie",
    "es": "Hora|Inicio|Fin|Fecha|Sentido|Valor|Importación|Vertido|Generación solar|Consumo total|Carga batería|"
    "Descarga batería",
    "it": "Ora|Inizio|Fine|Data|Verso|Valore|Prelievo|Immissione|Produzione fotovoltaico|Consumo totale|"
    "Carica batteria|Scarica batteria",
    "pt": "Hora|Início|Fim|Data|Sentido|Valor|Importação|Injeção|Produção solar|Consumo total|Carga bateria|"
    "Descarga bateria",
}


@cache
def flows(minutes, first_day, has_solar, has_battery):
    """Watts of each flow over three days, indexed by each interval's start."""
    start = pd.Timestamp(first_day, tz=ZONE)
    index = pd.date_range(start, start + pd.DateOffset(days=3), freq=f"{minutes}min", inclusive="left")
    hours, random = (index.hour + index.minute / 60).to_numpy(), np.random.default_rng(minutes)
    use = 160 + 700 * np.exp(-((hours - 19) ** 2) / 4) + random.gamma(0.5, 500, len(index))
    solar = has_solar * 3200 * np.sin((hours - 6) / 12 * np.pi).clip(0) * random.uniform(0.6, 1, len(index))
    battery, stored_wh = np.zeros(len(index)), 0.0
    for row in range(len(index) * has_battery):
        limit = 60 / minutes
        battery[row] = np.clip(
            use[row] - solar[row], -min(2000, (5000 - stored_wh) * limit), min(2000, stored_wh * limit)
        )
        stored_wh -= battery[row] / limit
    grid = use - solar - battery
    watts = {"import": grid, "export": -grid, "solar": solar, "use": use, "charge": -battery, "discharge": battery}
    return pd.DataFrame(watts, index).clip(lower=0)


@dataclass
class Download:
    """Draws each convention as it is needed, and remembers it for the failure's message."""

    random: np.random.Generator

    def __post_init__(self):
        self.drawn = {}
        self.words = dict(zip(KEYS, WORDS[self.pick("language", *WORDS)].split("|"), strict=True))
        self.minutes = self.pick("minutes", 5, 15, 15, 30, 60)
        self.kit = self.pick("kit", "import", "export", "solar", "use", "battery")
        day = self.pick("first day", "2025-06-13", "2025-03-29", "2024-10-26", "2025-02-14")
        self.truth = flows(self.minutes, day, self.kit != "import", self.kit == "battery")

    def pick(self, name, *choices):
        self.drawn[name] = choices[self.random.integers(len(choices))]
        return self.drawn[name]

    def values(self):
        names = KEYS[6 : {"import": 7, "export": 8, "solar": 9, "use": 10, "battery": 12}[self.kit]]
        watts, hours = self.truth[list(names)].reset_index(drop=True), self.minutes / 60
        self.unit = self.pick("unit", "W", "kW", "Wh", "kWh", "kWh")
        values = watts * (hours if "h" in self.unit else 1) / (1000 if "k" in self.unit else 1)
        self.is_register = "h" in self.unit and self.pick("register", False, False, True)
        if self.is_register:
            values = pd.concat([values[:1] * 0, values.cumsum()], ignore_index=True) + 4321 * np.arange(
                1, len(names) + 1
            )
        return values.round(4).rename(columns=self.words)

    def times(self):
        starts, words = self.truth.index, self.words
        ends = starts + pd.Timedelta(minutes=self.minutes)
        spelling = self.pick("spelling", "%Y-%m-%d %H:%M", "%d.%m.%Y %H:%M", "%d/%m/%Y %H:%M:%S", "%Y-%m-%dT%H:%M:%S%z")
        if self.is_register:
            return pd.DataFrame({words["time"]: starts.append(ends[-1:]).strftime(spelling)})
        stamp = self.pick("stamp", "start", "unnamed start", "end", "both", "date and start", "to 24:00", "range")
        # A day that ends at 24:00 writes midnight under the date before.
        clock = ends.strftime("%H:%M").str.replace("00:00", "24:00")
        columns = {
            "start": {words["start"]: starts.strftime(spelling)},
            "unnamed start": {words["time"]: starts.strftime(spelling)},
            "end": {words["end"]: ends.strftime(spelling)},
            "both": {words["start"]: starts.strftime(spelling), words["end"]: ends.strftime(spelling)},
            "date and start": {words["date"]: starts.strftime("%d/%m/%Y"), words["time"]: starts.strftime("%H:%M")},
            "to 24:00": {words["date"]: starts.strftime("%d/%m/%Y"), words["time"]: clock},
            "range": {words["date"]: starts.strftime("%Y-%m-%d"), words["time"]: starts.strftime("%H:%M - ") + clock},
        }
        return pd.DataFrame(columns[stamp])

    def table(self):
        values, times = self.values(), self.times()
        self.unit_place = self.pick("unit in", "header", "header", "column", "title")
        suffix = self.pick("brackets", " ({})", " [{}]", "_{}").format(self.unit) * (self.unit_place == "header")
        if self.pick("form", "wide", "wide", "long") == "long":
            table = times.join(values).melt(list(times), var_name=self.words["label"], ignore_index=False)
            table = table.rename(columns={"value": self.words["value"] + suffix}).sort_index(kind="stable")
        else:
            table = times.join(values.add_suffix(suffix))
        extra = self.pick("extra", None, None, "Gas (m3)", "Cost (EUR)", "EAN")
        if extra and (extra == "EAN" or self.drawn["form"] == "wide"):
            table[extra] = 541448820012345678 if extra == "EAN" else self.random.uniform(0, 0.2, len(table)).round(3)
        table = table.assign(Unit=self.unit) if self.unit_place == "column" else table
        return table[::-1] if self.pick("newest first", False, False, False, True) else table

    def write(self, folder):
        table, (separator, decimal) = self.table(), self.pick("separators", ",.", ";,", ";.", "\t,")
        title = f"Meter{separator}A1234\nUnit{separator}{self.unit}\n\n" * (self.unit_place == "title")
        text = title + table.to_csv(sep=separator, decimal=decimal, index=False, lineterminator="\n")
        content = text.replace("\n", self.pick("newline", "\n", "\r\n")).encode(
            self.pick("encoding", "utf-8", "utf-8-sig", "utf-16", "cp1252")
        )
        if self.pick("zip", False, False, False, True):
            with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
                archive.writestr("download.csv", content)
            content = packed.getvalue()
        path = folder / f"download.{'zip' if self.drawn['zip'] else 'csv'}"
        path.write_bytes(content)
        return path


def outcome(seed, folder):
    """`right`, or the code of the question. A misread fails."""
    download = Download(np.random.default_rng(seed))
    try:
        found = read_recording(download.write(folder), ReadOptions(zone=ZONE))
    except InputError as error:
        return error.message.code
    truth, kwh = download.truth, download.truth.sum() * download.minutes / 60_000
    assert (found.start_s, found.period_s) == (truth.index[0].timestamp(), 60 * download.minutes), download.drawn
    totals = {"import": found.imported, "export": found.exported}
    totals |= {} if download.kit == "export" else {"use": found.consumption}
    for flow, watts in totals.items():
        assert found.kwh(watts) == pytest.approx(kwh[flow], rel=0.005, abs=0.005), (flow, download.drawn)
    assert not found.appliances, download.drawn
    return "right"


def test_each_download_is_read_right_or_gets_a_question(tmp_path):
    outcomes = Counter(outcome(seed, tmp_path) for seed in range(400))
    # Asking about everything would pass the test above.
    assert outcomes["right"] >= 0.95 * outcomes.total(), outcomes
