"""Measure `wattsieve live`: provisional accuracy on ukdale1, then the real command against a real mosquitto.

WATTSIEVE_DATA=FOLDER python benchmarks/live.py [--parts accuracy speed month adapting]

`adapting` replays real homes to the shipped model. The other parts use a model trained on ukdale1's training span.
Speed and memory are measured on a simulated home.
"""

import argparse
import json
import queue
import shutil
import socket
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil
from harness import DATA, task_table
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from wattsieve.appliances.simulator import simulate_home
from wattsieve.appliances.thresholds import on_threshold
from wattsieve.core.recording import DAY_S
from wattsieve.core.threads import limit_threads
from wattsieve.readings.sources import read_recording
from wattsieve.scoring.metrics import score_watts
from wattsieve.services.live.grid import kwh_between, on_grid
from wattsieve.services.live.totals import minus
from wattsieve.workflows.models import SHIPPED_MODEL, load
from wattsieve.workflows.training import train

PARTS = ("accuracy", "speed", "month", "adapting")
HOMES = ("ukdale1_6s", "ukdale2_30s", "refit2_8s", "redd1_3s", "emporia1_60s", "ampds_60s")
# The last of a reading's power publications.
POWER, STATUS = "wattsieve/home/other/power", "wattsieve/home/status"
ATTRIBUTES = "wattsieve/home/+/attributes"


def task_span(part):
    """The `train` or `test` span of ukdale1."""
    return read_recording(task_table("ukdale1", part))


def provisional_rows(model_path, truth, rows):
    """The provisional watts at each of `rows`, from the readings up to that row alone."""
    model = load(model_path)
    with limit_threads(1):
        return pd.DataFrame([model.provisional(truth.rows(0, row + 1)) for row in rows], rows)


def accuracy(model_path, truth, every):
    """Each provisional row is an engine call of its own, so both are scored on the same sample of rows."""
    rows = np.flatnonzero(~np.isnan(truth.mains))[::every]
    with ProcessPoolExecutor(2) as pool:
        provisional = pd.concat(pool.map(partial(provisional_rows, model_path, truth), np.array_split(rows, 2)))
    split, table = load(model_path).split(truth).watts, {}
    for name in split.appliances:
        true = truth.channels[name]
        score = partial(score_watts, true[rows], days=truth.seconds[rows] // DAY_S, on_watts=on_threshold(name, true))
        now, later = score(provisional[name].to_numpy()), score(split.channels[name][rows])
        table[name] = [now.f1, later.f1, 0.0, now.mae, later.mae, now.mae_of_zero]
    columns = pd.MultiIndex.from_product([["F1", "MAE W"], ["provisional", "batch", "always zero"]])
    scores = pd.DataFrame(table.values(), list(table), columns)
    scores.loc["mean"] = scores.mean()
    print(f"ukdale1, {len(rows):,} of {len(truth):,} rows\n{scores.round(2)}")
    gap = scores.loc["mean", ("F1", "batch")] - scores.loc["mean", ("F1", "provisional")]
    print(f"provisional F1 is {gap:.3f} below batch (target: at most 0.10)\n")


class Meter:
    """Sends readings, and notes when each answer comes."""

    def __init__(self, port):
        self.answers, self.sent = defaultdict(queue.Queue), 0
        self.client = Client(CallbackAPIVersion.VERSION2)
        self.client.max_inflight_messages = 0
        self.client.on_message = lambda _, __, message: self.answers[message.topic].put((time.perf_counter(), message))
        self.columns = {}
        self.client.message_callback_add(ATTRIBUTES, self.note_column)
        self.client.connect("127.0.0.1", port)
        self.client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.client.subscribe([(POWER, 0), (STATUS, 0), (ATTRIBUTES, 0), ("echo", 0)])
        self.client.loop_start()

    def note_column(self, _, __, message):
        """Remember which column of a batch split a part now is."""
        part = message.topic.split("/")[2]
        self.columns[part] = json.loads(message.payload).get("column", part)

    def send(self, times_s, watts):
        """Publish readings without waiting for answers."""
        for time_s, value in zip(times_s.tolist(), watts.tolist(), strict=True):
            self.client.publish("meter", json.dumps({"time": time_s, "watts": value}), qos=1)
        self.sent += len(times_s)

    def caught_up(self, revised=False):
        """Wait for the status that counts every reading sent and, if `revised`, has its energy up to date."""
        while True:
            status = json.loads(self.answers[STATUS].get(timeout=120)[1].payload)
            if status["readings"] == self.sent and (not revised or status["kwh_until"] == status["time"]):
                return status

    def replay(self, times_s, watts, piece=14_400):
        """Yield after each piece. A broker drops what overflows its queue, so a piece waits for the last."""
        for first in range(0, len(times_s), piece):
            self.send(times_s[first : first + piece], watts[first : first + piece])
            yield self.caught_up(revised=first + piece >= len(times_s))

    def round_trip_ms(self, topic, send):
        """Milliseconds from calling `send` to the next message on `topic`."""
        self.answers[topic].queue.clear()
        started = time.perf_counter()
        send()
        return 1000 * (self.answers[topic].get(timeout=60)[0] - started)


@contextmanager
def running(model_path):
    """Yield the command's process and a meter, on a broker of their own."""
    with ExitStack() as stack:

        def start(*command):
            process = stack.enter_context(psutil.Popen(command, stderr=subprocess.DEVNULL))
            stack.callback(process.terminate)
            return process

        folder = Path(stack.enter_context(TemporaryDirectory()))
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        (folder / "conf").write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\n")
        start(shutil.which("mosquitto") or "/usr/sbin/mosquitto", "-c", folder / "conf")
        time.sleep(0.5)
        options = ["--broker", f"127.0.0.1:{port}", "--topic", "meter", "--name", "home", "--state", folder]
        process = start(sys.executable, "-m", "wattsieve", "live", "--model", model_path, *options)
        meter = Meter(port)
        stack.callback(meter.client.disconnect)
        meter.caught_up()
        yield process, meter


def known_readings(home):
    """The Unix times and watts of the mains, without its gaps."""
    known = ~np.isnan(home.mains)
    return home.seconds[known], home.mains[known]


def speed(model_path, seconds):
    """One reading a second, with a little jitter, once the model's whole window is full."""
    times_s, watts = known_readings(simulate_home(1, period_s=1))
    times_s = times_s + np.random.default_rng(0).uniform(0, 0.05, len(times_s))
    full, quick = 18 * 3600, 10 * seconds
    with running(model_path) as (process, meter):

        def answer_ms(row):
            milliseconds = meter.round_trip_ms(POWER, partial(meter.send, times_s[row : row + 1], watts[row : row + 1]))
            meter.caught_up()
            return milliseconds

        list(meter.replay(times_s[:full], watts[:full]))
        # Answered one after another, to gather enough for a 99th percentile. The paced ones then span a revision.
        latencies = [answer_ms(row) for row in range(full, full + quick)]
        started, busy = time.monotonic(), sum(process.cpu_times()[:2])
        for second in range(seconds):
            latencies.append(answer_ms(full + quick + second))
            time.sleep(max(started + second + 1 - time.monotonic(), 0))
        share = (sum(process.cpu_times()[:2]) - busy) / (time.monotonic() - started)
        echoes = [meter.round_trip_ms("echo", partial(meter.client.publish, "echo", "1")) for _ in range(50)]
        megabytes = process.memory_info().rss / 1e6
    median, worst = np.percentile(latencies, [50, 99])
    print(
        f"latency over {len(latencies)} readings: median {median:.0f} ms, 99th percentile {worst:.0f} ms (target: 100)"
    )
    print(f"the broker's own round trip: median {np.median(echoes):.1f} ms")
    print(f"at one reading a second for {seconds} s: {share:.1%} of a core (target: 5%), {megabytes:.0f} MB\n")


def month(model_path, days):
    """Replay `days` simulated days, and print the memory and how the energy compares with a batch split."""
    home = simulate_home(days, period_s=6)
    times_s, watts = known_readings(home)
    with running(model_path) as (process, meter):
        started = time.monotonic()
        steps = [(status, process.memory_info().rss / 1e6) for status in meter.replay(times_s, watts)]
        seconds = time.monotonic() - started
    status, megabytes = steps[-1][0], [megabytes for _, megabytes in steps]
    settled_s = int(pd.Timestamp(status["settled_until"]).timestamp())
    split = load(model_path).split(home).watts.between(home.start_s, settled_s)
    worst = max(abs(kwh / split.kwh(split.channels[name]) - 1) for name, kwh in status["settled_kwh"].items())
    marks = ", ".join(f"{megabytes[len(steps) * share // 100 - 1]:.0f}" for share in (25, 50, 75, 100))
    print(f"{days} simulated days at 6 s: {status['readings']:,} of {len(times_s):,} readings in {seconds:.0f} s")
    print(f"memory after each quarter: {marks} MB; most {max(megabytes):.0f} MB (target: 300, and flat)")
    print(f"settled energy against disaggregate, worst part: {worst:.4%} (target: 1%)")


def misplaced(status, columns, split):
    """The percentage of the energy so far that is in another part than `split` has it in."""
    true = kwh_between(split, 0, pd.Timestamp(status["kwh_until"]).timestamp() + split.period_s)
    kwh = {columns.get(part, part): value for part, value in status["kwh"].items() if value}
    return 100 * sum(map(abs, minus(kwh, true).values())) / 2 / sum(true.values())


def adapting(homes, days):
    """Replay each home to the shipped model, and compare the energy with a batch split, before and after the end."""
    table = {}
    for name in homes:
        home = read_recording(DATA / "homes" / f"{name}.parquet")
        times_s, watts = known_readings(home.between(home.start_s, home.start_s + days * DAY_S))
        split = load().split(on_grid(times_s, watts.astype(float))).watts
        batch = kwh_between(split, 0, np.inf)

        with running(SHIPPED_MODEL) as (process, meter):
            for piece in np.array_split(np.arange(len(times_s)), 4 * days):
                meter.send(times_s[piece], watts[piece])
                status = meter.caught_up()
            before = misplaced(status, meter.columns, split)
            while not status["adapted_until"] == status["kwh_until"] == status["time"]:
                status = meter.caught_up()
            seconds, megabytes = sum(process.cpu_times()[:2]), process.memory_info().rss / 1e6
        after = misplaced(status, meter.columns, split)
        span = (times_s[-1] - times_s[0]) / DAY_S
        table[name] = [span, sum(batch.values()), before, after, len(status["kwh"]), seconds, megabytes]
    headings = ["days", "kWh", "% misplaced before the end", "% at the end", "parts", "CPU s", "MB"]
    print(pd.DataFrame(table.values(), list(table), headings).round(3).to_string())


def main():
    """Train a model unless one is given, and run the chosen parts."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--every", type=int, default=7, help="Score one row in this many.")
    parser.add_argument("--seconds", type=int, default=40, help="How long to run at one reading a second.")
    parser.add_argument("--days", type=int, default=30, help="How much to replay.")
    parser.add_argument("--homes", nargs="+", default=HOMES, help="Which to adapt to.")
    parser.add_argument("--model", type=Path, help="Skip training, and use this one.")
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        model_path = args.model or Path(scratch, "model")
        if not args.model and set(args.parts) != {"adapting"}:
            train(task_span("train")).save(model_path)
        if "accuracy" in args.parts:
            accuracy(model_path, task_span("test"), args.every)
        if "speed" in args.parts:
            speed(model_path, args.seconds)
        if "month" in args.parts:
            month(model_path, args.days)
        if "adapting" in args.parts:
            adapting(args.homes, args.days)


if __name__ == "__main__":
    main()
