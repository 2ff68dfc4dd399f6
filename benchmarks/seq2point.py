"""Seq2Point (Zhang et al., 2018) in PyTorch, as a yardstick for time. A few batches are timed and scaled up."""

import torch
from timing import time_call
from torch import nn

WINDOW, BATCH, EPOCHS = 99, 512, 10
# The quickest of these batches counts, which favours the network.
_REPEATS = 12


def network():
    """The paper's network: five convolutions and a dense layer."""
    layers, channels, length = [], 1, WINDOW
    for filters, width in ((30, 10), (30, 8), (40, 6), (50, 5), (50, 5)):
        layers += [nn.Conv1d(channels, filters, width), nn.ReLU()]
        channels, length = filters, length - width + 1
    dense = [nn.Flatten(), nn.Linear(channels * length, 1024), nn.ReLU(), nn.Dropout(0.2), nn.Linear(1024, 1)]
    return nn.Sequential(*layers, nn.Dropout(0.2), *dense)


def seconds_per_window(threads):
    """Seconds for one appliance and one row: to train for all epochs, and to predict."""
    torch.set_num_threads(threads)
    model, windows, targets = network(), torch.randn(BATCH, 1, WINDOW), torch.randn(BATCH, 1)
    optimiser = torch.optim.Adam(model.parameters())

    def learn():
        optimiser.zero_grad()
        nn.functional.mse_loss(model(windows), targets).backward()
        optimiser.step()

    training = time_call(learn, _REPEATS)[0] / BATCH * EPOCHS
    model.eval()
    with torch.inference_mode():
        return training, time_call(lambda: model(windows), _REPEATS)[0] / BATCH
