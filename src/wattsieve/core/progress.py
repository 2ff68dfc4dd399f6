"""Progress reports from long work. Silent unless a caller listens."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Listener = Callable[[str, int, int], None]

_listener: ContextVar[Listener] = ContextVar("progress_listener", default=lambda *_: None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Call `listener(label, done, total)` as the work inside the block advances."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def announce(label: str) -> None:
    """Report the start of work that has no steps to count."""
    _listener.get()(label, 0, 0)


def track(items: Iterable[Item], label: str, total: int) -> Iterator[Item]:
    """Yield `items`, and report each as a step of `label`."""
    listener = _listener.get()
    listener(label, 0, total)
    for done, item in enumerate(items, start=1):
        yield item
        listener(label, done, total)
