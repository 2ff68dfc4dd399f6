"""The neural peers' options. PyTorch, from the `bench` extra, is imported only if a spec names one."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from wattsieve.core.errors import import_extra
from wattsieve.core.recording import Recording
from wattsieve.services.benchmark.methods.interface import Method, Splitter


class Network(Method):
    """A method that needs PyTorch."""

    is_seeded = True

    def check(self, readings: Recording, appliances: Sequence[str]) -> None:
        import_extra("torch", "bench")


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Seed PyTorch inside the block, and leave the caller's random state as it was."""
    torch = import_extra("torch", "bench")
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield


@dataclass(frozen=True)
class Seq2Point(Network):
    """Seq2Point, with nilmtk-contrib's default epochs, window and batch."""

    epochs: int = field(default=10, metadata={"range": (1, 10_000)})
    # The convolutions take 29 rows off the window.
    window: int = field(default=99, metadata={"range": (31, 9_999)})
    batch: int = field(default=512, metadata={"range": (1, 65_536)})

    def fit(self, homes: Sequence[Recording], appliances: Sequence[str], seed: int) -> Splitter:
        with _seeded(seed):
            from wattsieve.services.benchmark.methods import seq2point

            return seq2point.fit(homes, appliances, self.epochs, self.window, self.batch)


@dataclass(frozen=True)
class UNet(Network):
    """A small U-Net, trained on remixes for so many batches."""

    steps: int = field(default=4000, metadata={"range": (20, 10_000_000)})

    def fit(self, homes: Sequence[Recording], appliances: Sequence[str], seed: int) -> Splitter:
        with _seeded(seed):
            from wattsieve.services.benchmark.methods import unet

            return unet.fit(homes, appliances, self.steps, seed)
