"""The loop: take readings in, store them, and publish power at once and energy as it is revised."""

import logging
import math
import time
import zlib
from datetime import UTC, datetime
from pathlib import Path
from threading import Event
from typing import Any

from wattsieve.core.clock import iso_time
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.threads import limit_threads
from wattsieve.models.model import Model
from wattsieve.services.live.adapter import Adapter
from wattsieve.services.live.broker import Broker, Connection, Publication, RefusedError
from wattsieve.services.live.intake import SKIP_REASONS, Intake, ReceivedMessage
from wattsieve.services.live.payloads import PayloadFormat
from wattsieve.services.live.published import read_status
from wattsieve.services.live.sensors import Sensors, check_topic
from wattsieve.services.live.splitter import Splitter
from wattsieve.services.live.state import State, open_state
from wattsieve.services.live.units import UnitCheck

_TICK_S = 0.25
# Energy is revised after each minute of readings, and when a replay pauses. However fast they come, and however far
# the model reaches, revising waits a second, and ten times as long as it last took.
_REVISE_EVERY_S = 60
_LEAST_REST_S, _REST_RATIO = 1, 10
_PAUSE_S = 3
_LEAST_TIMEOUT_S = 60
_TIMEOUT_READINGS = 5
_log = logging.getLogger(__name__)


def serve(
    model: Model,
    broker: Broker,
    topic: str,
    state_folder: Path,
    sensors: Sensors,
    payloads: PayloadFormat,
    stop: Event,
    unavailable_after_s: float | None = None,
) -> None:
    """Split the readings on `topic` and publish `sensors`, until `stop` is set.

    Energy totals are kept in `state_folder`. The sensors become unavailable after `unavailable_after_s` seconds without
    a reading: by default five periods, and at least a minute. A model that can adapt does so as readings build up.
    """
    check_topic(topic, "topic")
    with open_state(state_folder) as state, limit_threads(1):
        splitter = Splitter(model, state)
        splitter.warm_up()
        # A new state or topic must not inherit the subscription and the queue of an old one.
        client_id = f"wattsieve-{state.identity}-{zlib.crc32(topic.encode()):08x}"
        last_will = sensors.availability(False)
        connection = Connection(broker, client_id, topic, sensors.birth_topics, sensors.status_topic, last_will)
        units = UnitCheck(state, topic, payloads.given_unit)
        splitter.add(units.release([]))
        units.require_unit()
        service = _Service(splitter, state, connection, sensors, payloads, units, unavailable_after_s)
        try:
            connection.connect()
        except InputError as error:
            # If this state has had readings, assume an outage and keep retrying. Otherwise suspect the settings.
            if isinstance(error, RefusedError) or not state.counts["readings"]:
                raise
        try:
            while not stop.is_set():
                service.step()
            service.finish()
        finally:
            connection.close()


class _Service:
    """One pass of the loop, `step`, and what it remembers between passes."""

    def __init__(
        self,
        splitter: Splitter,
        state: State,
        connection: Connection,
        sensors: Sensors,
        payloads: PayloadFormat,
        units: UnitCheck,
        unavailable_after_s: float | None,
    ) -> None:
        self._splitter, self._state, self._connection, self._sensors = splitter, state, connection, sensors
        self._units, self._unavailable_after_s = units, unavailable_after_s
        self._payloads = payloads
        self._start_intake()
        self._watts: dict[str, float] = {}
        self._is_online = False
        self._last_reading_at = -math.inf
        self._attributes: dict[str, dict[str, Any]] = {}
        self._announced: list[str] = []
        self._adapter = Adapter(splitter, state)
        self._adapter.adapt_now()
        self._revise()

    def step(self) -> None:
        """Handle all that waits as one batch, so that a backlog costs one engine call."""
        with self._connection.receive(_TICK_S) as messages:
            self._catch_up()
            has_readings = self._store(messages)
        self._units.require_unit()
        if self._connection.needs_announcing:
            self._announce()
        if has_readings:
            self._watts = self._splitter.provisional()
            self._update_sensors()
            self._connection.publish(self._sensors.power(self._watts))
        is_due = self._adapter.collect()
        # An adaptation is of the totals as they stand, so they wait for it. Power does not.
        if not self._adapter.is_running:
            is_turn = self._adapter.take_turn()
            if is_due := is_due or is_turn or self._revision_is_due():
                self._revise()
            if is_turn:
                self._adapter.start()
        if self._is_online != (is_online := self._has_recent_reading()):
            self._is_online = is_online
            self._connection.publish([self._sensors.availability(is_online)])
            _log.info("Readings are arriving." if is_online else "Readings have stopped; the sensors are unavailable.")
        if messages or is_due:
            self._connection.publish([self._status()])

    def finish(self) -> None:
        """Adapt to the last readings too, so that the totals end at what `disaggregate` gives."""
        self._adapter.collect(wait=True)
        self._revise()
        self._connection.publish([self._status()])
        if self._adapter.adapt_now():
            self._revise()
            self._connection.publish([self._status()])

    def _start_intake(self) -> None:
        state = self._state
        self._intake = Intake(self._payloads, state.held[-1][0] if state.held else state.latest_s, state.counts)

    def _catch_up(self) -> None:
        payload, self._connection.retained_status = self._connection.retained_status, b""
        if payload and (published := read_status(payload)) and self._splitter.catch_up(published):
            _log.warning(Message("state_is_behind", until=iso_time(int(published.until_s))))
            self._start_intake()
            self._revise()

    def _store(self, messages: list[ReceivedMessage]) -> bool:
        if not messages:
            return False
        cadence = self._splitter.cadence if any(message.was_queued for message in messages) else None
        readings = self._units.release(self._intake.take(messages, cadence))
        self._splitter.add(readings)
        if readings:
            self._adapter.note_arrival(readings)
            self._last_reading_at = time.monotonic()
        return bool(readings)

    def _has_recent_reading(self) -> bool:
        usual_s = max(_LEAST_TIMEOUT_S, _TIMEOUT_READINGS * self._splitter.period_s)
        is_recent = time.monotonic() - self._last_reading_at < (self._unavailable_after_s or usual_s)
        return is_recent and not math.isnan(self._state.watts[-1])

    def _revision_is_due(self) -> bool:
        behind_s, now = abs((self._state.latest_s or 0) - (self._revised_to_s or 0)), time.monotonic()
        is_routine = behind_s >= _REVISE_EVERY_S and now >= self._rests_until
        # A replay has ended as soon as it pauses, but a real meter pauses between all its readings.
        is_overdue = abs(time.time() - (self._state.latest_s or 0)) >= _TIMEOUT_READINGS * self._splitter.period_s
        return is_routine or (behind_s > 0 and is_overdue and now - self._last_reading_at >= _PAUSE_S)

    def _revise(self) -> None:
        started = time.thread_time()
        self._kwh, self._revised_to_s = self._splitter.revise(), self._state.latest_s
        self._rests_until = time.monotonic() + max(_LEAST_REST_S, _REST_RATIO * (time.thread_time() - started))
        self._update_sensors()
        self._connection.publish(self._energy())
        if self._attributes != (attributes := self._splitter.attributes):
            self._attributes = attributes
            self._connection.publish(self._sensors.attributes(attributes))

    def _update_sensors(self) -> None:
        if self._announced != [*self._splitter.parts, *self._kwh]:
            self._attributes = self._splitter.attributes
            self._announced = [*self._attributes, *self._kwh]
            self._connection.publish(self._discovery())

    def _announce(self) -> None:
        self._connection.needs_announcing = False
        self._connection.publish([*self._discovery(), *self._energy()])
        self._connection.publish([self._sensors.availability(self._is_online), self._status()])
        # Power is not retained, so a Home Assistant that has just started has none.
        if self._is_online:
            self._connection.publish(self._sensors.power(self._watts))

    def _discovery(self) -> list[Publication]:
        return self._sensors.discovery(self._attributes, retired=sorted(self._kwh.keys() - self._attributes.keys()))

    def _energy(self) -> list[Publication]:
        return self._sensors.energy(self._kwh, self._splitter.booked_kwh, self._state.started_s)

    def _status(self) -> Publication:
        state = self._state
        facts = {
            "time": _iso(state.latest_s),
            "watts": {name: None if math.isnan(watts) else round(watts, 1) for name, watts in self._watts.items()},
            "kwh": self._kwh,
            "kwh_until": _iso(self._revised_to_s),
            "booked_kwh": self._splitter.booked_kwh,
            "last_reset": _iso(state.started_s),
            "adapted_until": _iso(self._adapter.adapted_until_s),
            "settled_kwh": state.settled_kwh,
            "settled_until": _iso(state.settled_until_s),
            "verdicts": {name: part["verdict"] for name, part in self._attributes.items() if "verdict" in part},
            "readings": state.counts["readings"],
            "skipped": {reason: state.counts[reason] for reason in SKIP_REASONS},
            "gaps": {"count": state.counts["gaps"], "seconds": state.counts["gap_s"]},
        }
        return self._sensors.status(facts)


def _iso(time_s: float | None) -> str | None:
    return datetime.fromtimestamp(time_s, UTC).isoformat() if time_s else None
