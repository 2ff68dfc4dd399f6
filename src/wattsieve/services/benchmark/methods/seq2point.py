"""Seq2Point (Zhang et al., 2018) in PyTorch: a network for each appliance, from a window of mains to its middle row."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import nn

from wattsieve.core.arrays import Floats
from wattsieve.core.recording import Recording
from wattsieve.services.benchmark.methods.interface import Estimate, Splitter
from wattsieve.signal.windows import gaps_filled

# The paper's convolutions, as filters and width.
_CONVOLUTIONS = ((30, 10), (30, 8), (40, 6), (50, 5), (50, 5))


def network(window: int) -> Any:
    """Five convolutions and a dense layer, from batch × 1 × `window` to batch × 1."""
    layers, channels, length = [], 1, window
    for filters, width in _CONVOLUTIONS:
        layers += [nn.Conv1d(channels, filters, width), nn.ReLU()]
        channels, length = filters, length - width + 1
    dense = [nn.Flatten(), nn.Linear(channels * length, 1024), nn.ReLU(), nn.Dropout(0.2), nn.Linear(1024, 1)]
    return nn.Sequential(*layers, nn.Dropout(0.2), *dense)


def learn(model: Any, optimiser: Any, windows: Any, targets: Any) -> None:
    """One step of training on one batch."""
    optimiser.zero_grad()
    nn.functional.mse_loss(model(windows)[:, 0], targets).backward()
    optimiser.step()


def fit(homes: Sequence[Recording], appliances: Sequence[str], epochs: int, window: int, batch: int) -> Splitter:
    """Train with Adam on standardised watts, and keep the last epoch's weights."""
    mains = np.concatenate([home.consumption for home in homes])
    centre, scale = float(np.nanmean(mains)), float(np.nanstd(mains)) or 1.0

    def windows_of(recordings: Sequence[Recording]) -> tuple[Any, Any]:
        """A view of every window of the recordings laid end to end, and which of them belongs to each row."""
        padded = [np.pad(gaps_filled(one.consumption, one.period_s), window // 2, "edge") for one in recordings]
        firsts = np.cumsum([0, *map(len, padded[:-1])])
        rows = np.concatenate([first + np.arange(len(one)) for first, one in zip(firsts, recordings, strict=True)])
        scaled = torch.tensor((np.concatenate(padded) - centre) / scale, dtype=torch.float32)
        return scaled.unfold(0, window, 1)[:, None], torch.from_numpy(rows)

    def fit_one(watts: Floats) -> Callable[[Any], Any]:
        mean, spread, model = float(np.nanmean(watts)), float(np.nanstd(watts)) or 1.0, network(window)
        targets, known = torch.from_numpy((watts - mean) / spread), torch.from_numpy(np.flatnonzero(~np.isnan(watts)))
        optimiser = torch.optim.Adam(model.parameters())
        for _ in range(epochs):
            for chosen in known[torch.randperm(len(known))].split(batch):
                learn(model, optimiser, windows[rows[chosen]], targets[chosen])
        model.eval()
        return lambda batch_of_windows: (model(batch_of_windows)[:, 0] * spread + mean).clamp(min=0)

    windows, rows = windows_of(homes)
    models = {name: fit_one(np.concatenate([home.labels(name) for home in homes])) for name in appliances}

    def split(readings: Recording) -> Estimate:
        batches = windows_of([readings])[0][: len(readings)].split(batch)
        with torch.inference_mode():
            return Estimate({name: torch.cat(list(map(model, batches))).numpy() for name, model in models.items()})

    return split
