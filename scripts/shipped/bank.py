"""A bank of week-long traces on disk, simulated and recorded, from which synthetic homes are mixed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from shipped import household, large_loads, other_loads
from shipped.drawing import MINUTE, WEEK, Draw
from shipped.recorded import OTHER, Background, Device, is_american, read_recorded
from wattsieve.core.arrays import Doubles, Floats, Int16s

SIMULATED, BACKGROUND, SMALL_LOADS = "simulated", "background", "small loads"
# A shipped kind that has no simulator is learnt from its recordings alone.
SIMULATORS: dict[str, Callable[[Draw], Doubles]] = {
    "heating": large_loads.heating,
    "cooling": large_loads.cooling,
    "water_heater": large_loads.water_heater,
    "car_charger": large_loads.car_charger,
    "tumble_dryer": household.tumble_dryer,
    "oven": household.oven,
    "shower": household.shower,
    "kettle": household.kettle,
    "microwave": household.microwave,
    "dishwasher": household.dishwasher,
    "washing_machine": household.washing_machine,
    "fridge": household.fridge,
}
_SMALL = (other_loads.lights, other_loads.electronics, other_loads.standby)
_VARIED = ("heating", "fridge", SMALL_LOADS, OTHER)


def _other_loads(small: bool, d: Draw) -> Doubles:
    usual = {one: counts[d.american] for one, counts in other_loads.OTHER_LOADS.items() if (one in _SMALL) == small}
    return sum((one(d) for one, count in usual.items() for _ in range(d.random.poisson(count))), np.zeros(WEEK))


def _plans(size: int) -> Iterator[tuple[Callable[[Draw], Doubles], dict]]:
    """What makes each trace, and its row of the bank's index."""
    simulators = {**SIMULATORS, SMALL_LOADS: partial(_other_loads, True), OTHER: partial(_other_loads, False)}
    for kind, simulator in simulators.items():
        for number in range(size * (2 if kind in _VARIED else 1)):
            yield simulator, {"kind": kind, "home": SIMULATED, "period_s": 6, "american": number % 2 == 1}
    for number, one in enumerate(read_recorded()):
        row = {"home": one.home, "period_s": one.period_s, "american": is_american(one.home), "device": number}
        if isinstance(one, Background):
            row, variety = row | {"kind": BACKGROUND, "metered": " ".join(sorted(one.metered))}, len(one.days)
        else:
            assert isinstance(one, Device)
            row, variety = row | {"kind": one.kind}, len(one.pieces)
        # A long recording has more to teach, but not in proportion.
        for _ in range(max(round(size / 100 * min(variety, 25) ** 0.5), 1)):
            yield one.week, row


@dataclass(frozen=True)
class Bank:
    """Traces × rows of `samples` at 6 s and of their means by `minutes`, and a row of `index` for each trace."""

    index: pd.DataFrame
    samples: Int16s
    minutes: Floats

    @classmethod
    def open(cls, folder: Path, size: int = 1300) -> Self:
        """The bank in `folder`. If there is none, make one with `size` simulated devices of each kind."""
        if not (folder / "index.parquet").exists():
            _write(folder, size)
        arrays = (np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r")) for name in ("samples", "minutes"))
        return cls(pd.read_parquet(folder / "index.parquet"), *arrays)


def _write(folder: Path, size: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    plans, rows = list(_plans(size)), []
    samples = np.lib.format.open_memmap(folder / "samples.npy", "w+", np.int16, (len(plans), WEEK))
    minutes = np.lib.format.open_memmap(folder / "minutes.npy", "w+", np.float32, (len(plans), WEEK // MINUTE))
    for number, (make, row) in enumerate(plans):
        samples[number] = make(Draw(number, row["american"])).clip(0, 32_000)
        minutes[number] = np.einsum("ms->m", samples[number].reshape(-1, MINUTE), dtype=np.float32) / MINUTE
        running = minutes[number][minutes[number] > 25]
        rows.append(row | {"on_watts": float(np.median(running)) if len(running) else 0.0})
    pd.DataFrame(rows).to_parquet(folder / "index.parquet")
