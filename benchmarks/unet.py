"""The U-Net peer as a yardstick for time. Its code lies beside the data, as the scorer does."""

import runpy
import sys

import torch
from harness import DATA
from timing import time_call

# Its depth for readings under 30 s apart, and the length of block on which it is quickest.
_DEPTH, _BLOCK_ROWS = 8, 32_768
# The quickest of these blocks counts, with no margins, reading or decoding. All of that favours the network.
_REPEATS = 12


def seconds_per_row(appliances, threads, **timing):
    """Seconds for the forward pass over one row."""
    sys.path.append(str(DATA.parent))
    network = runpy.run_path(str(DATA.parent / "unet_peer.py"))["UNet"](appliances, _DEPTH).eval()
    torch.set_num_threads(threads)
    mains = torch.rand(1, _BLOCK_ROWS) * 1000
    with torch.inference_mode():
        return time_call(lambda: network(mains), _REPEATS, **timing)[0] / _BLOCK_ROWS
