"""The app's pages against the command line's results."""

import html
import io
import re
import shlex
import tomllib
import zipfile
from dataclasses import replace

import pandas as pd
import pytest

import wattsieve
from wattsieve.services.app.results import Inputs

NIGHT = {"price": "0,28", "currency": "£", "standing_charge": "£0.55", "price1": ".12", "hours1": "00:30-07:30"}


def hours(header="time,power (W)", row=lambda hour: 300 + hour % 7 * 90, count=72):
    times = pd.date_range("2024-03-04", periods=count, freq="h")
    return "\n".join([header, *(f"{time},{row(hour)}" for hour, time in enumerate(times))])


def pump_card(visitor):
    visitor.wait()
    return next(card for card in Inputs.of(visitor.home).result.summary["cards"] if abs(card["watts"] - 450) < 30)


def name(visitor, card, **fields):
    sizes = {key: card[key] for key in ("watts", "minutes")}
    return visitor.post("appliances", column=card["column"], **sizes, **fields)


def main_of(page):
    return re.search("<main>.*</main>", page, re.DOTALL)[0].partition("Then run")[0]


def test_the_model_splits_as_the_command_line_does(upload, pumped, tmp_path):
    pumped.to_csv(tmp_path / "mains.csv")
    visitor = upload({"mains.csv": pumped.to_csv()})
    visitor.wait()
    result = Inputs.of(visitor.home).result
    expected = wattsieve.disaggregate(tmp_path / "mains.csv")
    pd.testing.assert_frame_equal(wattsieve.disaggregate(tmp_path / "mains.csv", result.model), expected)
    wattsieve.make_report(tmp_path / "mains.csv").write_page(tmp_path / "report.html")
    assert main_of(result.page.read_text()) == main_of((tmp_path / "report.html").read_text())
    assert not re.search(r"--[a-z]|wattsieve (report|train)|intervals\.csv", visitor.text("report"))


def test_the_downloads_and_their_command_give_the_same_report(upload, pumped, run, tmp_path):
    visitor = upload({"my mains.csv": pumped.to_csv()})
    visitor.post("tariffs", zone="Europe/London", **NIGHT)
    name(visitor, pump_card(visitor), name="Pool pump")
    page = visitor.get("downloads")
    for link, file in re.findall(r'href="([^"]+)" download>([^<]+)<', page):
        (tmp_path / file).write_bytes(visitor.client.get(f"{visitor.url}/{link}").content)
    from_app = (tmp_path / "report.html").read_text()
    run(*shlex.split(html.unescape(re.search('id="command">(.*?)</code>', page)[1]))[1:], cwd=tmp_path)
    assert "Pool pump" in from_app
    assert main_of(from_app) == main_of((tmp_path / "report.html").read_text())
    assert str(visitor.home.folder) not in from_app


def test_later_files_extend_the_home_and_a_name_stays(upload, pumped):
    visitor = upload({"first.csv": pumped.iloc[: 5 * 1440].to_csv()})
    name(visitor, pump_card(visitor), name="pond")
    assert len(visitor.home.state.names[0].runs) == 5
    visitor.post("readings", files={"later.csv": pumped.iloc[4 * 1440 :].to_csv()})
    assert "Not found now" not in visitor.text("appliances")
    inputs = Inputs.of(visitor.home)
    pond = wattsieve.disaggregate(inputs.files, inputs.result.model)["pond"]
    assert len(pond) == len(pumped)
    assert pond.between_time("09:00", "15:00").sum() > 0.95 * pond.sum() > 0


@pytest.mark.parametrize(("suffix", "start"), [("", "11:00"), ("Z", "12:00"), ("+00:00", "12:00")])
def test_a_mark_stays_on_its_readings_when_the_zone_is_set_later(upload, suffix, start):
    visitor = upload({"meter.csv": hours().replace(":00,", f":00{suffix},")})
    clock = re.search(r'"clock": "(\w*)"', visitor.get("report"))[1]
    visitor.client.put(f"{visitor.url}/draft", json=[["oven", 1709550000, 1709553600, clock]])
    visitor.post("settings", zone="Europe/Paris")
    assert f"oven,2024-03-04T{start}:00+01:00" in visitor.get("intervals.csv")


def test_every_change_can_be_undone_and_redone(upload, pumped):
    visitor = upload({"mains.csv": pumped.iloc[: 5 * 1440].to_csv()})
    card, states = pump_card(visitor), [visitor.home.state]
    for change in (
        lambda: name(visitor, card, name="pond"),
        lambda: name(visitor, card, action="dismiss"),
        lambda: visitor.post("tariffs", **NIGHT),
        lambda: visitor.post("settings", zone="Europe/Paris"),
        lambda: visitor.post("name", name="Cottage"),
        lambda: visitor.post("remove", kept=states[0].readings[0]),
    ):
        change()
        assert visitor.home.state not in states
        states.append(visitor.home.state)
    assert [one.name for one in states[2].names] == ["other"]
    for state in states[-2::-1]:
        visitor.post("history", to=visitor.home.history.position - 1)
        assert visitor.home.state == state
    assert "Pond" not in visitor.text("report")
    visitor.post("history", to=visitor.home.history.position + 1)
    assert "Pond" in visitor.text("report")


@pytest.mark.parametrize("text", ["", "!!", "mains", "other", "load 7", "Always on"])
def test_a_name_that_means_something_else_is_refused(upload, text):
    visitor = upload({"a.csv": "nothing"})
    assert "cannot be an appliance's name" in visitor.post("appliances", 400, column="load_1", name=text)
    assert visitor.home.state.names == ()


QUESTIONS = {
    "date order": (
        "time,power (W)\n" + "\n".join(f"01/02/2024 {hour:02}:00,{300 + hour % 7 * 90}" for hour in range(24)),
        "Month first",
        "2 Jan 2024",
    ),
    "mains": (
        hours("time,left (W),right (W)", lambda hour: f"{300 + hour % 7 * 90},{500 + hour % 5 * 70}"),
        "All of them",
        "drew 86.5 kWh",
    ),
    "unit": (hours("time,mains", lambda hour: 0.3 + hour * 3 % 8 / 10), "Kilowatt-hours", "drew 46.8 kWh"),
    "plan": (hours(row=lambda hour: -300 - hour % 7 * 90), "with the sign reversed", "drew 40.6 kWh"),
}


@pytest.mark.parametrize(("content", "words", "understood"), QUESTIONS.values(), ids=QUESTIONS)
def test_a_question_is_answered_by_one_choice(upload, content, words, understood):
    visitor = upload({"meter.csv": content})
    assert "--" not in visitor.text("report")
    assert str(visitor.home.folder) not in visitor.get("report")
    choice = html.unescape(re.search(f'name="choice" value="([^"]+)">[^<]*{words}', visitor.get("report"))[1])
    visitor.post("answer", choice=choice)
    assert understood in visitor.text("readings")
    visitor.undo()
    assert words in visitor.text("report")


def test_a_column_s_role_is_chosen_from_a_list(upload):
    visitor = upload({"meter.csv": QUESTIONS["mains"][0]})
    assert '<select name="right (W)">' in visitor.get("report")
    visitor.post("roles", **{"left (W)": "import", "right (W)": "export"})
    assert re.search(r"drew 40\.6 kWh .* sent 45\.9 kWh", visitor.text("readings"))
    visitor.post("roles", **{"left (W)": "ignored", "right (W)": ""})
    assert "drew" not in visitor.text("readings").partition("Times are")[0]


def test_a_price_s_sign_is_the_currency(upload):
    visitor = upload({"meter.csv": hours()})
    visitor.post("tariffs", price="€0,20")
    assert "€8.12" in visitor.text("report")


def test_an_archive_dropped_on_the_demo_starts_a_home_of_its_own(upload):
    demo, packed = upload({"a.csv": "nothing"}), io.BytesIO()
    demo.home.change("", lambda state: replace(state, is_demo=True))
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("meter.csv", hours())
    own = type(demo)(
        demo.client, demo.client.post(f"{demo.url}/readings", files={"files": ("a.zip", packed.getvalue())})
    )
    assert "drew 40.6 kWh" in own.text("readings")
    assert (own.home != demo.home, len(demo.home.state.readings), own.home.scratch.exists()) == (True, 1, False)
    demo.post("delete")


def test_a_wrong_later_file_is_named_and_undone(upload):
    visitor = upload({"meter.csv": hours()})
    visitor.post("readings", files={"../../<b>shopping</b>.csv": "milk\neggs\n"})
    assert "b_.csv" in visitor.text("report")
    visitor.undo()
    assert "Your electricity" in visitor.text("report")


def test_tariffs_are_entered_compared_and_edited(upload):
    visitor = upload({"meter.csv": hours(row=lambda hour: 1000 + hour % 2 * 2 - 1)})
    visitor.post("tariffs", **NIGHT)
    visitor.post("tariffs", name="<Flat>", price="0.20", currency="£")
    # A day has 7 kWh at 0.12 and 17 at 0.28, and the standing charge.
    assert re.search(r"<Flat> £14\.40 £4\.05 less.* My tariff £18\.45 in use", visitor.text("tariffs"))
    night, flat = visitor.home.state.tariffs
    assert 'name="hours1" value="00:30-07:30"' in visitor.get(f"tariffs?edit={night}")
    visitor.post("tariffs", replaces=night, **NIGHT | {"name": "Mine", "standing_charge": ""})
    visitor.post("tariff-in-use", kept=flat)
    assert re.search(r"<Flat> £14\.40 in use.* Mine £16\.80 £2\.40 more", visitor.text("tariffs"))


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"price": "28p"}, "“28p” is not a price"),
        ({"price": "1,000"}, "is not a price"),
        ({"price": "nan"}, "is not a price"),
        ({"price": "28", "currency": "£"}, "write 0.28 for 28"),
        ({"name": "none"}, "Give the price"),
        ({"price": "0.3", "price1": "0.1"}, "Rate 2 needs both"),
        ({"price": "0.3", "price1": "0.1", "hours1": "at night"}, "23:00-07:00"),
    ],
)
def test_a_mistake_in_a_tariff_is_named_and_what_was_typed_stays(upload, fields, words):
    visitor = upload({"a.csv": "nothing"})
    page = visitor.post("tariffs", 400, **fields)
    assert words in page
    assert all(f'name="{key}" value="{text}"' in page for key, text in fields.items())
    assert visitor.home.state.tariffs == ()


def test_a_tariff_file_may_name_only_a_table_that_comes_with_it(upload, tmp_path):
    visitor, prices = upload({"meter.csv": hours()}), hours("time,price", lambda hour: 0.2, 73)
    (tmp_path / "prices.csv").write_text(prices)
    elsewhere = {"t.toml": f"price = '{tmp_path / 'prices.csv'}'", "prices.csv": prices}
    assert "Choose both files together" in visitor.post("tariff-files", 400, files=elsewhere)
    visitor.post("tariff-files", files={"t.toml": "price = 'prices.csv'\ncurrency = '£'", "prices.csv": prices})
    assert "£8.12" in visitor.text("report")
    assert "prices.csv" in visitor.text("downloads")
    # Later readings have no price, which must not cost the report.
    visitor.post("readings", files={"later.csv": hours(count=120)})
    assert re.search("Not every tariff could be used.*Your electricity", visitor.text("report"))


def test_marks_are_kept_as_they_are_made_and_download_as_intervals(upload):
    visitor = upload({"meter.csv": hours()})
    visitor.post("settings", zone="Europe/Paris")
    assert visitor.client.put(f"{visitor.url}/draft", json=[["=oven", 1709550000, 1709553600, ""]]).status_code == 204
    assert '["=oven", 1709550000, 1709553600, ""]' in visitor.get("report")
    table = pd.read_csv(io.StringIO(visitor.get("intervals.csv")))
    assert table.to_numpy().tolist() == [["'=oven", "2024-03-04T12:00:00+01:00", "2024-03-04T13:00:00+01:00"]]
    # Hourly readings cannot be learnt from, and the report stays.
    assert visitor.client.put(f"{visitor.url}/marks", json=[["oven", 1709550000, 1709553600, ""]]).status_code == 204
    assert re.search("That could not be learnt.*Your electricity", visitor.text("report"))


def test_only_listed_files_are_served_and_deleting_leaves_nothing(upload, client):
    visitor = upload({"meter.csv": hours()})
    home = visitor.home
    home.private.set("source", {"token": "hunter2"})
    for place in ("private/source.json", "home.json", "files/%2E%2E/private/source.json"):
        assert client.get(f"{visitor.url}/file/{place}").status_code == 404
    visitor.post("tariffs", **NIGHT)
    assert tomllib.loads(visitor.get(f"file/files/{home.state.tariffs[0]}"))["bands"][0]["price"] == 0.12
    visitor.post("settings", zone="Asia/Tokyo")
    visitor.post("delete")
    assert client.get(f"{visitor.url}/report").status_code == 404
    assert not list(home.folder.parents[1].rglob(f"*{home.id}*"))
    assert not client.app.state.service.jobs.of(home.id)
