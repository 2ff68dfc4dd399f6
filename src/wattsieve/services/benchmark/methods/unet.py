# mypy: allow-subclassing-any
"""A small one-dimensional U-Net in PyTorch, for all appliances at once, trained on remixes of the training homes."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import nn

from wattsieve.appliances.thresholds import learn_threshold, standby_watts
from wattsieve.core.arrays import Floats
from wattsieve.core.recording import Recording
from wattsieve.services.benchmark.methods.interface import Estimate, Splitter, known_watts
from wattsieve.signal.windows import gaps_filled
from wattsieve.training.remix.mixing import Augmentation, remix
from wattsieve.training.remix.separation import separate_home

# The forward pass is quickest on blocks of about this many rows.
BLOCK_ROWS = 32_768
_BATCH_ROWS, _WINDOW_IN_COARSEST_ROWS, _PEAK_RATE = 4096, 8, 4e-3
# Batches are cut from a pool of remixes and real homes, which is drawn afresh every so many steps.
_REMIXES_IN_A_POOL, _REAL_IN_A_POOL, _WINDOWS_IN_A_REMIX, _STEPS_A_POOL = 6, 2, 40, 50
_BUSIER = Augmentation(more_often=3, least_runs_a_day=4)


def depth_for(period_s: int) -> int:
    """How often the rows are halved: enough that the coarsest last about half an hour, up to eight times."""
    return int(np.clip(round(np.log2(1800 / period_s)), 2, 8))


def _convolutions(given: int, width: int) -> Any:
    shapes = (given, 5), (width, 3)
    pairs = [(nn.Conv1d(count, width, size, padding="same"), nn.BatchNorm1d(width)) for count, size in shapes]
    return nn.Sequential(*(layer for pair in pairs for layer in (*pair, nn.ReLU(inplace=True))))


class _Level(nn.Module):
    """One resolution, with all the coarser ones inside it. Each has 8 more channels, up to 64."""

    def __init__(self, given: int, width: int, below: int) -> None:
        super().__init__()
        wider = min(width + 8, 64)
        self.encode, self.decode = _convolutions(given, width), _convolutions(width + wider, width)
        coarser = _Level(width, wider, below - 1) if below > 1 else _convolutions(width, wider)
        self.coarser = nn.Sequential(nn.MaxPool1d(2), coarser, nn.Upsample(scale_factor=2))

    def forward(self, rows: Any) -> Any:
        encoded = self.encode(rows)
        return self.decode(torch.cat([encoded, self.coarser(encoded)], dim=1))


class UNet(nn.Module):
    """From watts as batch × rows, to each appliance's log odds of being on and its share of its usual watts.

    The rows must be a multiple of 2 ** `depth`.
    """

    def __init__(self, appliances: int, depth: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(_Level(4, 24, depth), nn.Conv1d(24, 2 * appliances, 1))

    def forward(self, mains: Any) -> Any:
        # Kilowatts suit heaters, and the compressed scale suits fridges and motors.
        both = torch.stack([mains, mains.diff(prepend=mains[:, :1])], dim=1)
        return self.layers(torch.cat([both / 1000, torch.asinh(both / 30) / 3], dim=1)).chunk(2, dim=1)


def _batches(homes: Sequence[Recording], appliances: Sequence[str], window: int, seed: int) -> Iterator[Any]:
    """Endless batches of windows × channels × rows. The mains comes first, and an unknown label is NaN."""
    random, separated = np.random.default_rng(seed), [separate_home(home, appliances) for home in homes]

    def table(home: Recording) -> Floats:
        rows = np.array([gaps_filled(home.consumption, home.period_s), *map(home.labels, appliances)], np.float32)
        return np.take(rows, np.arange(max(len(home), window)), axis=1, mode="wrap")

    real = [table(home) for home in homes]
    while True:
        numbers = random.integers(len(homes), size=_REMIXES_IN_A_POOL + _REAL_IN_A_POOL)
        pool = [real[number] for number in numbers[:_REAL_IN_A_POOL]]
        length = _WINDOWS_IN_A_REMIX * window
        pool += [table(remix(separated[number], length, _BUSIER, random)) for number in numbers[_REAL_IN_A_POOL:]]
        for _ in range(_STEPS_A_POOL):
            chosen = [pool[number] for number in random.integers(len(pool), size=_BATCH_ROWS // window)]
            cuts = [rows[:, random.integers(rows.shape[1] - window + 1) :][:, :window] for rows in chosen]
            yield torch.from_numpy(np.array(cuts))


def _levels(watts: Floats) -> tuple[float, float, float]:
    """An appliance's watts at rest, from which it is on, and usually when on."""
    threshold = learn_threshold(watts)
    on = watts[watts >= threshold]
    return standby_watts(watts), threshold, float(on.mean()) if len(on) else threshold


def fit(homes: Sequence[Recording], appliances: Sequence[str], steps: int, seed: int) -> Splitter:
    """Train for so many batches of 4,096 rows, with AdamW and one cycle of the learning rate."""
    depth = depth_for(homes[0].period_s)
    window, model = _WINDOW_IN_COARSEST_ROWS << depth, UNet(len(appliances), depth)
    standby, threshold, usual = torch.tensor([_levels(known_watts(homes, name)) for name in appliances]).T[..., None]
    optimiser = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _PEAK_RATE, total_steps=steps, pct_start=0.07)
    for _, batch in zip(range(steps), _batches(homes, appliances, window, seed), strict=False):
        (odds, shares), watts, known = model(batch[:, 0]), batch[:, 1:].nan_to_num(), ~batch[:, 1:].isnan()
        is_on = (watts >= threshold).float()
        wrong_state = nn.functional.binary_cross_entropy_with_logits(odds, is_on, weight=known.float())
        wrong_watts = ((shares - watts / usual).abs() * is_on).mean()
        optimiser.zero_grad()
        (wrong_state + 2 * wrong_watts).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        schedule.step()
    model.eval()

    def split(readings: Recording) -> Estimate:
        mains = gaps_filled(readings.consumption, readings.period_s).astype(np.float32)
        padded = torch.from_numpy(np.pad(mains, (window, window + -len(mains) % window), "edge"))
        blocks = []
        with torch.inference_mode():
            for first in range(0, len(mains), BLOCK_ROWS):
                odds, shares = model(padded[None, first : first + BLOCK_ROWS + 2 * window])
                blocks.append(torch.where(odds > 0, shares * usual, standby)[0, :, window:-window].numpy())
        watts = np.concatenate(blocks, axis=1)[:, : len(mains)].clip(0, mains)
        return Estimate(dict(zip(appliances, watts, strict=True)))

    return split
