"""Adapts the splitter's model on a thread of its own, so that readings keep coming in."""

import logging
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.services.live.adaptation import KEPT_READINGS, KEPT_S, Adaptation, History, adapt_to
from wattsieve.services.live.intake import TimedWatts
from wattsieve.services.live.schedule import Schedule
from wattsieve.services.live.splitter import Splitter
from wattsieve.services.live.state import State

_log = logging.getLogger(__name__)


class Adapter:
    """Runs one adaptation at a time, always of the model that `splitter` began with. Any other model is left alone.

    `adapted_until_s` is the Unix time of the last reading that the model in use was adapted to.
    """

    def __init__(self, splitter: Splitter, state: State) -> None:
        self._splitter, self._state, self._model = splitter, state, splitter.model
        self._schedule, self._pool = Schedule(), ThreadPoolExecutor(1, "wattsieve-adapt")
        self._running: tuple[Future[Adaptation], History] | None = None
        self._began_s: float | None = None
        self._tried_until_s: float | None = None
        self.adapted_until_s: float | None = None

    @property
    def is_running(self) -> bool:
        """Whether an adaptation has started and is yet to be collected. The splitter must not revise meanwhile."""
        return self._running is not None

    def note_arrival(self, readings: Sequence[TimedWatts]) -> None:
        """Call once `readings` are stored."""
        # The history has just begun, or the clock was set back and any adaptation under way is of one that has gone.
        if self._state.kwh_until_s is None:
            self._running = self._began_s = self._tried_until_s = None
        self._began_s = self._began_s or float(self._state.times_s[0])
        self._schedule.note_arrival(readings[0][0], readings[-1][0], time.monotonic())

    def take_turn(self) -> bool:
        """Whether it is time to revise and then `start`."""
        if not self._splitter.adapts or self._began_s is None:
            return False
        return self._schedule.take_turn(self._began_s, self._tried_until_s, time.monotonic())

    def start(self) -> None:
        """Begin adapting to the readings up to the last revision, unless that has been done."""
        if not self._splitter.adapts or self._tried_until_s == self._state.latest_s:
            return
        self._tried_until_s = self._state.latest_s
        if history := self._splitter.history():
            self._began_s, self._tried_until_s = float(history.times_s[0]), float(history.times_s[-1])
            self._running = self._pool.submit(adapt_to, self._model, history), history

    def collect(self, wait: bool = False) -> bool:
        """Hand a finished adaptation to the splitter, and return whether there was one."""
        if self._running is None or not (wait or self._running[0].done()):
            return False
        (future, history), self._running = self._running, None
        try:
            adaptation = future.result()
        except InputError as error:
            _log.warning(Message("live_not_adapted", why=error.message))
            if history.times_s[-1] - history.times_s[0] > KEPT_S or len(history.times_s) > KEPT_READINGS:
                self._state.close_history(stays_open=True)
            return False
        self._splitter.adopt(adaptation, history)
        self.adapted_until_s = float(history.times_s[-1])
        return True

    def adapt_now(self) -> bool:
        """`start`, and wait to `collect`."""
        self.start()
        return self.collect(wait=True)
