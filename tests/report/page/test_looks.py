import base64
import io
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread
from pypdf import PdfReader

from wattsieve.core.messages import Message
from wattsieve.insights.usage.parts import find_parts
from wattsieve.report.build import report_on
from wattsieve.report.markup import prose
from wattsieve.services.fleet.run import run_fleet

HARD_TO_READ = Path(__file__).with_name("looks.js").read_text(encoding="utf-8")
LOOKS = [("light", 360), ("light", 660), ("dark", 360), ("forced", 1200)]
PAGES = ["page", "long_page", "model_page", "solar_page"]


@pytest.fixture(scope="module")
def solar_page(write, home, night, tmp_path_factory):
    """A home with solar, and a choice of tariffs."""
    hours = home.time_of(np.arange(len(home))) % 86400 / 3600
    sun = (2500 * np.maximum(np.sin((hours - 6) * np.pi / 12), 0)).astype(np.float32)
    fine = tmp_path_factory.mktemp("tariff") / "fine.toml"
    name = "Residential Time of Use Service with Electrification (Schedule R-TOU)"
    fine.write_text(night.read_text("utf-8").replace("0.12", "0.0855").replace("cheap nights", name), "utf-8")
    channels = home.channels | {"mains": home.mains - sun, "solar": sun}
    return write(home.with_channels(channels), tariff=[fine, night])


@pytest.fixture(scope="module")
def model_page(write, home, model, night):
    return write(home.with_channels({"mains": home.mains}), model, night)


@pytest.fixture(scope="module")
def fleet_page(home, model_path, night, tmp_path_factory):
    homes, out = tmp_path_factory.mktemp("homes"), tmp_path_factory.mktemp("fleet")
    for number in (1, 2):
        (number * home.rows(0, 8 * 2880).to_frame()[["mains"]]).to_parquet(homes / f"Harbourmasters {number}.parquet")
    run_fleet(str(homes), str(out), str(model_path), workers=1, tariffs=[night])
    return out / "fleet.html"


def pixels(element):
    return np.rint(255 * imread(io.BytesIO(element.screenshot_as_png))[..., :3]).astype(int)


def printed(tab):
    return [page.extract_text() for page in PdfReader(io.BytesIO(base64.b64decode(tab.driver.print_page()))).pages]


@pytest.mark.parametrize(("theme", "width"), LOOKS)
@pytest.mark.parametrize("name", PAGES)
def test_no_text_is_clipped_broken_or_faint(opened, request, name, theme, width):
    tab = opened(request.getfixturevalue(name), width, theme)
    if tab.all("#mark-mode"):
        for button in ("[data-width='10800']", "#mark-mode", "#mark-view"):
            tab.one(button).click()
    tab.value("document.querySelectorAll('details').forEach((details) => (details.open = true))")
    tab.point("mouse", tab.points("#timeline-chart .plot", 0.5))
    assert tab.driver.execute_script(HARD_TO_READ) == []


@pytest.mark.parametrize(("theme", "width"), LOOKS)
def test_no_text_on_the_fleets_page_is_clipped_broken_or_faint(browser, fleet_page, theme, width):
    browser.open(fleet_page, width, theme)
    browser.value("document.querySelectorAll('details').forEach((details) => (details.open = true))")
    assert "Harbourmasters 2" in browser.text("main")
    assert browser.driver.execute_script(HARD_TO_READ) == []


@pytest.mark.parametrize("theme", ["light", "dark", "forced"])
def test_each_swatch_has_its_layers_colour(opened, page, theme):
    tab = opened(page, 1200, theme)
    assert tab.value("matchMedia('(forced-colors: active)').matches") == (theme == "forced")
    swatches = {tuple(pixels(swatch)[5, 5]) for swatch in tab.all("#days .swatch:not(.gap)")}
    chart = pixels(tab.one("#bars-chart"))
    assert len(swatches) == len(tab.all("#bars-chart path")) == 6
    assert swatches <= set(map(tuple, chart.reshape(-1, 3))) - {tuple(chart[0, 20])}
    if theme != "forced":
        assert (chart[0, 20].mean() < 60) == (theme == "dark")


def test_the_comparisons_of_months_leave_no_column_empty(opened, long_page):
    tab = opened(long_page, 1200)
    whole, last = tab.one("#months .columns").rect, tab.all("#months .columns > div")[-1].rect
    assert last["x"] + last["width"] == pytest.approx(whole["x"] + whole["width"], abs=2)


def test_print_has_only_the_rules_that_were_opened(opened, model_page):
    tab = opened(model_page, 1200, "dark")
    pages = printed(tab)
    text = " ".join(" ".join(pages).split())
    assert "Timeline" in text and "About the readings" in text
    assert not re.search("THEN|recognised|Mark an appliance", text)
    headings = set(tab.texts("section :is(h2, h3)"))
    assert not headings & {page.strip().splitlines()[-1].strip() for page in pages}
    tab.click("#rules summary")
    assert len(set(re.findall(r"THEN\s+(\w+)", " ".join(printed(tab))))) == 1


@pytest.mark.parametrize("name", PAGES)
def test_a_table_rounds_its_money_in_one_way_and_no_backtick_shows(request, name):
    page = request.getfixturevalue(name).read_text(encoding="utf-8").partition("<body>")[2].partition("<script")[0]
    assert "`" not in page
    tables = [" ".join(re.findall("(?s)<td.*?</td>", table)) for table in re.findall("(?s)<table.*?</table>", page)]
    assert {len(pence) for cells in tables for pence in re.findall(r"£[\d,]+\.?(\d*)", cells)} == {2}


def test_appliances_that_share_a_reason_share_its_line(home, tmp_path):
    parts = find_parts(home)
    verdicts = dict.fromkeys(parts.watts, "rough") | {"microwave": "unreliable"}
    estimates = replace(parts, verdicts=verdicts, reasons=dict.fromkeys(verdicts, "It is unsure."))
    report_on(estimates, None, "").write_page(path := tmp_path / "report.html")
    lines = re.findall(r"<li><b>(.*)</b> <span.*>(\w+)</span> It is unsure", path.read_text(encoding="utf-8"))
    assert [(names.count(", "), verdict) for names, verdict in lines] == [(3, "rough"), (0, "unreliable")]


def test_prices_in_one_table_have_the_same_decimals(solar_page):
    assert re.findall(r"kWh at (£[\d.]+)<", solar_page.read_text(encoding="utf-8")) == ["£0.0855", "£0.2800"]


def test_a_notes_commands_are_code_and_the_rest_is_text():
    assert "<code>wattsieve adapt</code>" in prose(Message("only_submeters_shown"))
    assert prose("<b> `<i>` a--b --zone") == '&lt;b&gt; <code>&lt;i&gt;</code> a--b <code class="whole">--zone</code>'
