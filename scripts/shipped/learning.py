"""Train the network on synthetic homes. It needs PyTorch."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from unittest import mock

import numpy as np
import torch
from torch.nn import functional

from shipped.drawing import MINUTE
from shipped.homes import TARGETS, USUAL_WATTS, WEEK_MINUTES, Mixer
from wattsieve.engines.network import unet
from wattsieve.engines.network.habits import Habits
from wattsieve.engines.network.inputs import INPUTS, network_inputs
from wattsieve.engines.network.matched import SORTS
from wattsieve.engines.network.outputs import HEADS, bands

WIDTHS = (48, 64, 96, 96, 96, 96, 96)
_WINDOW, _MARGIN, _BATCH = 1024, 388, 16
_NO_HABITS_CHANCE, _WRONG_SEASON_CHANCE = 0.12, 0.04
_ON_WATTS = 12
# A minute of a short, large load holds more energy than a minute of one that runs all day.
_IMPORTANCE = {
    "kettle": 4,
    "microwave": 4,
    "shower": 3,
    "car_charger": 2,
    "heating": 1,
    "cooling": 1,
    "fridge": 1,
    "second_fridge": 0.4,
}
_WEIGHTS = np.array([_IMPORTANCE.get(name, 1.5) for name in TARGETS], np.float32)
# Each layer's weights, as outputs × taps × inputs, and its biases.
Layers = tuple[list[np.ndarray], list[np.ndarray]]


def new_layers(widths: Sequence[int] = WIDTHS, seed: int = 0) -> Layers:
    random, weights = np.random.default_rng(seed), []
    for shape in unet.layer_shapes(INPUTS, widths, HEADS * len(TARGETS)):
        # Each block starts by adding little, so that the net starts shallow.
        ends_block = shape[1] == 3 and sum(one.shape[1] == 3 for one in weights) % 2
        weights.append(random.normal(0, (0.1 if ends_block else 0.8) / np.sqrt(shape[1] * shape[2]), shape).astype("f"))
    biases = [np.zeros(len(weight), "f") for weight in weights]
    biases[-1][:] = np.repeat([-3, 0, -1, 0, 0, 0, -1, *[-2] * SORTS], len(TARGETS))
    return weights, biases


def example(mixer: Mixer, seed: list[int]) -> tuple[np.ndarray, ...]:
    """One window's inputs, then minutes × targets of watts, shares of the detail, and the weights of those two."""
    home, d = mixer.home(seed)
    minutes, labels, holds = home.read(d.count(0, WEEK_MINUTES), _WINDOW + 2 * _MARGIN, d)
    rows = slice(_MARGIN, _MARGIN + _WINDOW)
    habits = Habits.unknown() if d.chance(_NO_HABITS_CHANCE) else home.habits(d)
    season = np.float32(-home.season if d.chance(_WRONG_SEASON_CHANCE) else home.season)
    labels, mains = labels.reshape(len(TARGETS), -1, MINUTE)[:, rows], minutes.watts[rows]
    detail = (minutes.filled[rows] - mains[:, None]).astype("f")
    spread = np.einsum("ms,ms->m", detail, detail) / MINUTE
    shares = np.einsum("tms,ms->mt", labels, detail) / (MINUTE * spread[:, None] + 100)
    # An error matters more where there are more watts to share out. Small loads are as large at any time.
    weight = np.where(USUAL_WATTS > 200, np.sqrt((mains - mains.min()).clip(100, 6000) / 400)[:, None], 1)
    weight = (weight * _WEIGHTS * holds[:, rows].T).astype("f")
    detail_weight = holds[:, rows].T * np.minimum(np.sqrt(spread)[:, None] / USUAL_WATTS, 1.5) * (minutes.period_s < 60)
    watts = np.einsum("tms->mt", labels) / MINUTE
    inputs = network_inputs(minutes, habits, season, rows), bands(minutes)[:, rows].T
    return *inputs, watts, shares.clip(0, 1), weight, detail_weight.astype("f")


def _losses(raw: torch.Tensor, *targets: torch.Tensor) -> torch.Tensor:
    """The losses of on and off, of the watts, and of the detail."""
    by_band, watts, shares, weight, detail_weight = targets
    raw = raw.view(*watts.shape[:2], HEADS, -1)
    log_odds = raw[:, :, 0].float()
    is_on = watts >= _ON_WATTS
    state = functional.binary_cross_entropy_with_logits(log_odds, is_on.float(), weight, reduction="sum")
    at = (is_on & (weight > 0)).nonzero(as_tuple=True)
    usual = torch.from_numpy(USUAL_WATTS)[at[2]]
    heads = raw[at[0], at[1], :, at[2]].float()
    size = functional.softplus(heads[:, 2]) + (heads[:, 3:].sigmoid() * by_band[at[:2]]).sum(1) / usual
    # Large loads count for more, as they do in the bill.
    miss = functional.smooth_l1_loss(size, watts[at] / usual, reduction="none", beta=0.03)
    within = (heads[:, 1].sigmoid() - shares[at]).abs() * detail_weight[at]
    return torch.stack(
        [state, (miss * (usual / 400) ** 0.4 * torch.from_numpy(_WEIGHTS)[at[2]]).sum(), within.sum()]
    ) / (_BATCH * _WINDOW)


@contextmanager
def _quickest_precision() -> Iterator[None]:
    """Keep to float32 unless the processor has bfloat16. Emulating it is several times slower, and Muon always asks."""
    has_bfloat16 = any(has for name, has in torch.cpu.get_capabilities().items() if name.endswith("bf16"))
    with mock.patch.object(torch.Tensor, "bfloat16", torch.Tensor.bfloat16 if has_bfloat16 else torch.Tensor.float):
        yield


@_quickest_precision()
def train(start: Layers, mixer: Mixer, steps: int, rate: float, seed: int) -> Layers:
    """Go on from `start` for `steps` batches, at a learning rate that falls from `rate` to 0."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    weights = [torch.tensor(one.reshape(len(one), -1), requires_grad=True) for one in start[0]]
    biases = [torch.tensor(one, requires_grad=True) for one in start[1]]
    optimisers = [
        torch.optim.Muon(weights[1:-1], rate, weight_decay=0.02, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW([weights[0], weights[-1], *biases], rate, (0.9, 0.98), weight_decay=0, fused=True),
    ]

    def layer(rows: torch.Tensor, rectified: bool) -> torch.Tensor:
        weight, bias = (one.bfloat16() for one in next(layers))
        if weight.shape[1] == rows.shape[2]:
            rows = functional.linear(rows, weight, bias)
        else:
            weight = weight.view(len(weight), 1, 3, -1).permute(0, 3, 1, 2)
            rows = functional.conv2d(rows[:, None].permute(0, 3, 1, 2), weight, bias, padding=(0, 1))
            rows = rows.permute(0, 2, 3, 1).squeeze(1)
        return rows.relu() if rectified else rows

    recent, began = [], time.process_time()
    for step in range(steps):
        examples = [example(mixer, [seed, step, number]) for number in range(_BATCH)]
        inputs, *targets = (torch.from_numpy(np.stack(part)) for part in zip(*examples, strict=True))
        layers = zip(weights, biases, strict=True)
        losses = _losses(unet.forward(inputs.bfloat16(), layer), *targets)
        losses.sum().backward()
        torch.nn.utils.clip_grad_norm_([*weights, *biases], 1)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * min((step + 1) / 60, 1, 1.3 * (1 - step / steps))
            optimiser.step()
            optimiser.zero_grad()
        recent.append(losses.detach().numpy())
        if (step + 1) % max(steps // 10, 1) == 0:
            print(step + 1, f"{time.process_time() - began:.0f} s", np.mean(recent, axis=0).round(3), flush=True)
            recent.clear()
    shaped = [one.detach().numpy().reshape(like.shape) for one, like in zip(weights, start[0], strict=True)]
    return shaped, [one.detach().numpy() for one in biases]
