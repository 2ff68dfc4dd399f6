"""Write the tests' samples of what users store, from simulated homes: `python scripts/store_fixtures.py`.

It writes only those that are missing. A sample of a released format is never written again: add one beside it.
Those in `tests/stored/0.1.0` were written by that release, from the readings of `tariffs` and `fleet` here.
"""

import gzip
import io
import json
import shutil
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from fastapi.testclient import TestClient
from home_assistants import StandIn, states_of

import wattsieve
from wattsieve.engines.context.settings import Settings
from wattsieve.engines.interval.passes import Pass
from wattsieve.insights.tariffs.example_tariffs import example_tariff
from wattsieve.models.route import Route
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.sources import read_recording
from wattsieve.readings.writing import write_blocks
from wattsieve.services.app.analysis import analyse
from wattsieve.services.app.guards import Access
from wattsieve.services.app.results import Inputs
from wattsieve.services.app.server import create_app
from wattsieve.services.app.store import Store
from wattsieve.services.app.syncing import STATUS
from wattsieve.services.fleet.run import run_fleet
from wattsieve.signal.runs import find_runs
from wattsieve.training.labels.intervals import Interval, write_intervals
from wattsieve.workflows import learning, models
from wattsieve.workflows.fitting import Recipe, fit_model
from wattsieve.workflows.marks import Mark
from wattsieve.workflows.namings import Naming
from wattsieve.workflows.teaching import teach
from wattsieve.workflows.training import network_of

TESTS = Path(__file__).parents[1] / "tests"
MODELS, STORED = TESTS / "models" / "stored", TESTS / "stored"
ZONE, DAY = "Europe/London", 1440
TINY = Recipe(settings=Settings(rows=12_000, first_trees=12, second_trees=16, leaves=8, features=24))
NETWORK = MODELS / "format2-network-adapted.model"


def minutes(days):
    return wattsieve.simulate(days, 60, seed=7).round()


def half_hours(days):
    """With a car on most evenings, and heating and cooling that follow the `temperature`."""
    home = minutes(days)[["mains"]].resample("30min").mean()
    day, hour = np.arange(len(home)) // 48, np.arange(len(home)) % 48 / 2
    temperature = (15 + 13 * np.sin(day / 5) - 3 * np.cos(hour * np.pi / 12)).round(1)
    heating, cooling = 120 * (14 - temperature).clip(0), 150 * (temperature - 21).clip(0)
    car = 7000.0 * ((day % 3 > 0) & (hour >= 19) & (hour < 21 + day % 2))
    parts = {"mains": home["mains"] + heating + cooling + car, "heating": heating, "car_charger": car}
    return home.assign(**parts).round().assign(temperature=temperature)


def kettle_runs(home):
    seconds = home.index.as_unit("s").asi8
    return [("kettle", *run) for run in seconds[find_runs(home["kettle"].to_numpy() > 100)].tolist()]


def keep_model(name, model, *tables):
    """Store a model, and its split of each table, with its rules and some live power."""
    model.save(path := MODELS / f"format2-{name}.model")
    model = wattsieve.load(path)
    for table in tables:
        weather = table.filter(["temperature"])
        readings = read_recording(table[["mains"]], ReadOptions(weather=weather if weather.size else None))
        split = model.disaggregate(readings)
        rows = [] if readings.is_coarse else np.argsort(np.nan_to_num(readings.mains))[-400::40].tolist()
        stored = split.join(weather)
        stored.attrs = {"provisional": {row: model.provisional(readings.rows(0, row + 1)) for row in rows}}
        if name == "context-trained":
            stored.attrs["rules"] = model.rules()
        stored.to_parquet(MODELS / f"{name}.{readings.period_s}s.parquet", compression="zstd")


def context_trained(name):
    home = minutes(16)[["mains", "kettle", "dishwasher", "washing_machine"]]
    keep_model(name, fit_model([read_recording(home[: 14 * DAY])], TINY), home[14 * DAY :])


def context_prior(name):
    home = minutes(6)[["mains", "dishwasher"]]
    recipe = replace(TINY, prior=network_of(NETWORK))
    keep_model(name, fit_model([read_recording(home[: 5 * DAY])], recipe), home[5 * DAY :])


def joined_taught(name):
    home = minutes(6)
    marks = [Interval(*run) for run in kettle_runs(home[: 5 * DAY])]
    model = teach(read_recording(home[["mains"]][: 5 * DAY]), marks, TINY, wattsieve.load(NETWORK))
    keep_model(name, model, home[5 * DAY :])


def network_named(name):
    model = wattsieve.load(NETWORK).named({"load_1": "pool_pump", "cooling": "heating", "kettle": "other"})
    keep_model(name, model, pd.read_parquet(MODELS / "network-adapted.60s.parquet")[:DAY])


def interval_trained(name):
    home = half_hours(35)
    model = wattsieve.train(home[: 28 * 48].drop(columns="temperature"), weather=home["temperature"], effort=0.02)
    engine = model.engine
    keep_model(
        name, replace(model, routes=[Route(replace(engine, trees=cut(engine.trees)), model.checks)]), home[-336:]
    )


def cut(trees):
    return replace(trees, forests={name: forest.cut(8)[0] for name, forest in trees.forests.items()})


def interval_adapted(name):
    """The pretrained trees are cut to their first few."""
    home, shipped = half_hours(35), wattsieve.load(models.INTERVAL_MODEL)
    days = home.resample("D").mean().round(1)
    (route,), (daily,) = (
        shipped.adapted(read_recording(table[["mains"]], ReadOptions(weather=table["temperature"])), owned).routes
        for table, owned in ((home, "always_on,heating,cooling,car_charger,water_heater"), (days, None))
    )
    trees = route.engine.trees
    trees = replace(trees, **{key: cut(one) for key, one in vars(trees).items() if isinstance(one, Pass)})
    routes = [Route(replace(route.engine, trees=trees), route.checks), daily]
    keep_model(name, replace(shipped, routes=routes), home[-336:], days)


def odd_export(home):
    """A file that only options or a plan can explain: kW under opaque names, stamped at the end in local time."""
    table = pd.DataFrame({"Zähler 7": home["mains"] / 1000}).shift(1, home.index[1] - home.index[0])
    text = table.tz_convert("Asia/Tokyo").to_csv(
        sep=";", decimal=",", date_format="%m/%d/%Y %H:%M", float_format="%.3f"
    )
    return text.encode("cp1252"), {"zone": "Asia/Tokyo", "date_order": "mdy", "stamp": "end", "mains": "Zähler 7"}


def plans(folder):
    home = minutes(1)[["mains", "kettle"]][400:640]
    content, options = odd_export(home)
    (folder / "meter.csv").write_bytes(content)
    plug = pd.DataFrame({"time": home.index.as_unit("s").asi8 + 60, "device": "x9", "value": home["kettle"]})
    plug.to_csv(folder / "plug.csv", index=False)
    files = [folder / "meter.csv", folder / "plug.csv"]
    wattsieve.inspect(files, save_plan=folder / "plan.toml", unit="Zähler 7=kW,x9=W", rename="x9=kettle", **options)
    home.to_csv(folder / "watts.csv")


def tariffs(folder):
    home = half_hours(40)[["mains"]]
    sun = (2500 * np.sin((np.arange(len(home)) % 48 - 12) * np.pi / 24)).clip(0).round()
    home.assign(mains=home["mains"] - sun, solar=sun).to_parquet(folder / "readings.parquet", compression="zstd")
    (folder / "tiered.toml").write_text(example_tariff("tiered"))
    (folder / "netted.toml").write_text(
        'price = 0.2\nexport_price = 0.04\nnetting = "month"\ntrue_up = "mar"\nbilling_day = 15\nmonthly_charge = 9\n'
        'minimum_charge = 60\n\n[shifting.water_heater]\nstore_kwh = 8\n\n[shifting.car_charger]\nready_by = "06:30"\n'
    )
    bills = {
        path.name: wattsieve.make_report(folder / "readings.parquet", tariff=path, zone=ZONE).figures["cost"]
        for path in sorted(folder.glob("*.toml"))
    }
    (folder / "bills.json").write_text(json.dumps(bills, indent=1) + "\n")


def splits(folder):
    """Of a home with no solar, and of one whose `mains` is therefore not what it bought."""
    home, model = minutes(1)[["mains"]][400:640], wattsieve.load(MODELS / "format2-evolved.model")
    for name, table in (("plain", home), ("solar", home.assign(mains=home["mains"] - 300, solar=300))):
        for suffix in ("csv", "parquet"):
            write_blocks(model.split(read_recording(table)).blocks(), folder / f"{name}.{suffix}")
    write_intervals([Interval(*run) for run in kettle_runs(minutes(1))], ZONE, folder / "intervals.csv")


def fleet(folder):
    (folder / "homes").mkdir()
    for name, first in (("a", 0), ("b", DAY // 2)):
        minutes(2)[["mains"]][first : first + DAY].to_parquet(folder / "homes" / f"{name}.parquet", compression="zstd")
    places = map(str, (folder / "homes", folder / "results", MODELS / "format2-evolved.model"))
    run_fleet(*places, ReadOptions(zone=ZONE), workers=1, tariffs=[STORED / "0.1.0" / "tariffs" / "night.toml"])
    (folder / "results" / "fleet.html").unlink()


def app(folder):
    """A home that was taught, with a tiny network in place of the shipped one. What is made again is left out."""
    home, stored = minutes(4), Store(folder).add("Cottage")
    content, options = odd_export(home)
    readings = stored.keep("meter.csv.gz", io.BytesIO(gzip.compress(content, mtime=0)))
    with tempfile.TemporaryDirectory() as scratch:
        wattsieve.inspect(stored.path(readings), save_plan=(plan := Path(scratch, "plan.toml")), unit="kW", **options)
        plan = stored.keep("plan.toml", io.BytesIO(plan.read_bytes()))
    table = b"time,price\n2024-03-01T00:00Z,0.2\n2024-03-06T00:00Z,0.3\n2024-03-11T00:00Z,0.1\n"
    prices = ("prices.csv", io.BytesIO(table))
    changes = {
        "readings": (readings,),
        "plan": plan,
        "weather": stored.keep("weather.csv", io.BytesIO(half_hours(4)["temperature"][::6].to_csv().encode())),
        "tariffs": (stored.keep("dynamic.toml", io.BytesIO(b'currency = "EUR"\nprice = "prices.csv"\n'), [prices]),),
        "marks": tuple(Mark(*run) for run in kettle_runs(home)),
        "names": (Naming("kettle", "urn"),),
    }
    stored.change("Set it up", lambda state: replace(state, **changes))
    with patch.object(models, "_shipped", lambda: wattsieve.load(NETWORK)), patch.object(learning, "RECIPE", TINY):
        analyse(inputs := Inputs.of(stored))
    urn = wattsieve.disaggregate(inputs.files, inputs.result.model, plan=stored.path(plan))["urn"]
    kwh = home["mains"].astype(float) / 60_000
    cost = kwh[:"2024-03-05"].sum() * 0.2 + kwh["2024-03-06":].sum() * 0.3
    expected = {"total_kwh": kwh.sum(), "cost": cost, "urn_kwh": float(urn.sum()) / 60_000}
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")
    shutil.rmtree(stored.folder / "results")
    shutil.rmtree(stored.folder / "models" / inputs.adapting_key)


def home_assistant(folder):
    """The app's folder after syncing the first day of `watts.parquet`, from sensors of power and of energy."""
    home, assistant = minutes(2)["mains"], StandIn(token="made-up")
    home.to_frame().to_parquet(folder / "watts.parquet", compression="zstd")
    seconds, watts = home.index.as_unit("s").asi8[:DAY], home.to_numpy(float)[:DAY]
    daily = {"unit_of_measurement": "kWh", "device_class": "energy", "last_reset": home.index[0].isoformat()}
    assistant.record(states_of("sensor.house", seconds, watts))
    assistant.record(states_of("sensor.today", seconds[::15], (watts.cumsum() - watts)[::15] / 60_000, daily))
    assistant.start()
    chosen = {"sensor": ["sensor.house", "sensor.today"], "role": ["grid"] * 2, "name": ["", ""], "writes": "on"}
    with TestClient(create_app(folder, Access()), base_url="http://localhost") as client:
        page = client.post("/home-assistant").url.path
        client.post(f"{page}/connect", data={"address": assistant.address, "token": assistant.token})
        client.post(f"{page}/choose", data=chosen).raise_for_status()
        while "Syncing now" in client.get(page).text:
            time.sleep(1)
    assistant.stop()
    (stored,) = Store(folder).homes
    assert stored.private.get(STATUS)["problem"] is None
    for made_again in ("results", "models"):
        shutil.rmtree(stored.folder / made_again)
    (folder / "lock").unlink(missing_ok=True)


def benchmark(folder):
    """A spec that needs no training or code of its own, and its results less the plots."""
    home = minutes(3)[["mains", "kettle", "fridge"]]
    home.rename(columns={"kettle": "plug"}).to_parquet(folder / "home.parquet", compression="zstd")
    guess = home[["kettle", "fridge"]][2 * DAY :].resample("5min").mean() * 0.8
    guess.round().to_csv(folder / "cottage-300s-3.csv")
    (folder / "spec.toml").write_text(
        'protocol = "within"\nseeds = [3]\nperiod = ["5min"]\nappliances = ["kettle", "fridge"]\n'
        "on_watts = { kettle = 900 }\ntrain = [2024-03-04, 2024-03-06]\n\n"
        '[methods]\naverage = { kind = "mean" }\ntheirs = { predictions = "{home}-{period}-{seed}.csv" }\n\n'
        '[homes.cottage]\npath = "{data}/home.parquet"\nrename = "plug=kettle"\n'
        "test = [2024-03-06T01:00:00+01:00, 2024-03-07]\n"
    )
    wattsieve.benchmark(folder / "spec.toml", folder / "results", data=folder)
    shutil.rmtree(folder / "results" / "plots")


def main():
    for make in (context_trained, context_prior, joined_taught, network_named, interval_trained, interval_adapted):
        if not (MODELS / f"format2-{(name := make.__name__.replace('_', '-'))}.model").exists():
            make(name)
            print("wrote", name, flush=True)
    for make in (plans, tariffs, splits, fleet, app, home_assistant, benchmark):
        if not (folder := STORED / make.__name__).exists():
            with tempfile.TemporaryDirectory() as scratch:
                make(Path(scratch))
                shutil.copytree(scratch, folder)
            print("wrote", folder, flush=True)


if __name__ == "__main__":
    main()
