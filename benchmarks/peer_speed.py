"""The package's two neural peers as yardsticks for time. A few batches are timed, and scaled up."""

import torch
from timing import time_call

from wattsieve.services.benchmark.methods import seq2point, unet
from wattsieve.services.benchmark.methods.networks import Seq2Point

# The quickest of these batches counts, with no margins, reading or decoding. All of that favours the networks.
_REPEATS = 12


def seq2point_seconds(threads):
    """Seconds for one appliance and one row: to train for all epochs, and to predict."""
    torch.set_num_threads(threads)
    usual = Seq2Point()
    model = seq2point.network(usual.window)
    windows, targets = torch.randn(usual.batch, 1, usual.window), torch.randn(usual.batch)
    optimiser = torch.optim.Adam(model.parameters())
    training = time_call(lambda: seq2point.learn(model, optimiser, windows, targets), _REPEATS)[0] * usual.epochs
    model.eval()
    with torch.inference_mode():
        return training / usual.batch, time_call(lambda: model(windows), _REPEATS)[0] / usual.batch


def unet_seconds(appliances, period_s, threads):
    """Seconds for the forward pass over one row."""
    torch.set_num_threads(threads)
    model, mains = unet.UNet(appliances, unet.depth_for(period_s)).eval(), torch.rand(1, unet.BLOCK_ROWS) * 1000
    with torch.inference_mode():
        return time_call(lambda: model(mains), _REPEATS)[0] / unet.BLOCK_ROWS
