"""Time the app on a simulated home at 6 s: its first report beside the command's, each action, its pages, and zooming.

python benchmarks/serving.py [DAYS]
"""

import re
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import numpy as np
import psutil

from wattsieve.appliances.simulator import simulate_home
from wattsieve.readings.writing import write_blocks
from wattsieve.signal.runs import find_runs

WATTSIEVE = [sys.executable, "-m", "wattsieve"]
PAGES = ("report", "appliances", "tariffs", "readings", "downloads", "status")
ZOOM = """new Promise((done) => {
    const start = performance.now();
    document.querySelector(arguments[0]).click();
    requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
})"""


def work_cpu_s(web: httpx.Client, home: str, server: psutil.Process) -> float:
    """The CPU seconds of the server and its worker so far, once the work is done."""
    while web.get(f"{home}/status").json()["working"]:
        time.sleep(0.4)
    return sum(sum(one.cpu_times()[:2]) for one in (server, *server.children()))


def time_pages(web: httpx.Client, home: str) -> None:
    for page in PAGES:
        times = []
        for _ in range(20):
            times.append(1000 * web.get(f"{home}/{page}").raise_for_status().elapsed.total_seconds())
            time.sleep(0.03)
        print(f"  {page:<11} median {np.median(times):.0f} ms, slowest {max(times):.0f} ms")


def time_zooming(home: str, folder: Path) -> None:
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "scripts"))
    from browsers import Browser

    browser = Browser("chromium", folder)
    with browser.driver:
        browser.open(f"{home}/report")
        browser.wait(lambda: browser.all("body[data-ready]"))
        times = [browser.value(ZOOM, f"[data-width='{width}']") for width in (604800, 86400, 10800, 0) * 3]
    print(f"Zooming, to the next frame: median {np.median(times):.0f} ms, slowest {max(times):.0f} ms")


def actions(web: httpx.Client, home: str, later: Path):
    """Do what a user does after the first report, and yield what each step was."""
    web.post(f"{home}/tariffs", data={"price": "0.3", "price1": "0.1", "hours1": "00:30-07:30"}).raise_for_status()
    yield "A new tariff"
    web.post(f"{home}/appliances", data={"column": "kettle", "name": "boiler"}).raise_for_status()
    yield "Naming a load"
    before = re.search(r'id="undo" name="to" value="(\d+)"', web.get(f"{home}/tariffs").text)[1]
    web.post(f"{home}/history", data={"to": before}).raise_for_status()
    yield "Undo"
    web.post(f"{home}/readings", files={"files": (later.name, later.read_bytes())}).raise_for_status()
    yield "One more day's file"
    web.post(f"{home}/settings", data={"zone": "Europe/London"}).raise_for_status()
    yield "Setting the time zone"


def main(days: int, folder: Path) -> None:
    weeks = simulate_home(28, 6)
    mains = np.resize(weeks.mains, (days + 1) * 14_400)
    mains += np.random.default_rng(0).normal(0, 2, len(mains)).astype(np.float32)
    whole = weeks.with_channels({"mains": mains})
    write_blocks([whole.rows(0, len(whole) - 14_400)], file := folder / "mains.parquet")
    write_blocks([whole.rows(len(whole) - 14_400, len(whole))], later := folder / "later.parquet")
    subprocess.run([*WATTSIEVE, "report", file, "-o", folder / "report.html"], check=True, capture_output=True)
    print(f"wattsieve report: {sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]):.1f} CPU s")

    command = [*WATTSIEVE, "serve", "--port", "0", "--data", folder / "store"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url, server = re.search(r"http://\S+", process.stdout.readline())[0], psutil.Process(process.pid)
            web = httpx.Client(follow_redirects=True, trust_env=False, timeout=60)
            home = str(web.post(f"{url}homes", files={"files": (file.name, file.read_bytes())}).url).rpartition("/")[0]
            print(f"The app's first report: {(used := work_cpu_s(web, home, server)):.1f} CPU s")
            for action in actions(web, home, later):
                print(f"{action}: {-used + (used := work_cpu_s(web, home, server)):.1f} CPU s")
            time_zooming(home, folder)
            runs = weeks.time_of(find_runs(weeks.channels["kettle"] > 100)[:10]).tolist()
            web.put(f"{home}/marks", json=[["urn", *run, ""] for run in runs]).raise_for_status()
            print("While it trains:")
            time_pages(web, home)
            if not web.get(f"{home}/status").json()["working"]:
                raise SystemExit("The training ended before the pages were timed.")
            print(f"Learning from ten marks, with those pages: {work_cpu_s(web, home, server) - used:.1f} CPU s")
        finally:
            process.terminate()


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(int(sys.argv[1]) if sys.argv[1:] else 365, Path(scratch))
