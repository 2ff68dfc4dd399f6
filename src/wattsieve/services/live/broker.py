"""The connection to the MQTT broker. It has no thread of its own, so a backlog waits at the broker, not in memory."""

import logging
import socket
import ssl
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from paho.mqtt.client import Client, ConnectFlags, MQTTMessage, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.services.live.intake import ReceivedMessage

MOST_PACKET_BYTES = 2**20
_PLAIN_PORT, _TLS_PORT = 1883, 8883
_KEEPALIVE_S = 30
_HANDSHAKE_S = 10
_SESSION_S = 7 * 86_400
_RETRY_S = 0.5
_LONGEST_BATCH_S = 0.5
_log = logging.getLogger(__name__)


class RefusedError(InputError):
    """The broker rejected the login or the subscription, or its certificate is bad. Retrying will not help."""


@dataclass(frozen=True)
class Broker:
    """How to reach the MQTT broker. `address` is HOST or HOST:PORT. Port 8883 and a `ca_file` each imply `tls`."""

    address: str
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    tls: bool = False
    ca_file: Path | None = None

    def __post_init__(self) -> None:
        self.endpoint()
        if self.password and not self.username:
            raise InputError("password_without_username")

    def endpoint(self) -> tuple[str, int]:
        """The host and the port, which defaults to 1883, or to 8883 with TLS."""
        # The address is not quoted, in case it holds a password.
        refusal = InputError("bad_broker_address")
        try:
            parts = urlsplit(f"//{self.address}")
            host, port = parts.hostname, parts.port
            (host or "").encode("idna")
        except ValueError:
            raise refusal from None
        if not host or "@" in self.address or parts.netloc != self.address:
            raise refusal
        return host, port or (_TLS_PORT if self.tls or self.ca_file else _PLAIN_PORT)

    def tls_context(self) -> ssl.SSLContext | None:
        """A context that verifies the broker's certificate and host name, or None without TLS."""
        if not (self.tls or self.ca_file or self.endpoint()[1] == _TLS_PORT):
            return None
        try:
            return ssl.create_default_context(cafile=self.ca_file)
        except OSError as error:
            raise InputError("unreadable_certificate", self.ca_file, error=str(error)) from error


@dataclass(frozen=True)
class Publication:
    """An MQTT message to send. With `retain`, the broker keeps it for later subscribers."""

    topic: str
    payload: str
    retain: bool = True


class Connection:
    """A persistent MQTT session, subscribed to the meter's `topic`. The broker queues readings while it is down.

    `last_will` is published on closing, or by the broker if this program dies. `needs_announcing` turns true on each
    connection, and when Home Assistant says "online" on one of `births`: the sensors must then be published again.
    `retained_status` is what the broker retained on `status_topic` at the first connection, if anything.
    """

    def __init__(
        self, broker: Broker, client_id: str, topic: str, births: set[str], status_topic: str, last_will: Publication
    ) -> None:
        self._status_topic, self.retained_status = status_topic, b""
        self._broker, self._topic, self._births, self._last_will = broker, topic, births, last_will
        self._inbox: list[ReceivedMessage] = []
        self._unacknowledged: list[tuple[int, int]] = []
        self._answers: list[ReasonCode] = []
        self._is_up = self._has_been_up = False
        self._last_failure = ""
        self.needs_announcing = False
        self._client = client = Client(CallbackAPIVersion.VERSION2, client_id, protocol=MQTTv5, manual_ack=True)
        client.on_connect = self._on_connect
        client.on_subscribe = self._on_subscribe
        client.on_message = self._on_message
        client.will_set(last_will.topic, last_will.payload, qos=1, retain=True)
        if broker.username:
            client.username_pw_set(broker.username, broker.password)
        if context := broker.tls_context():
            client.tls_set_context(context)

    def connect(self) -> None:
        """Connect and subscribe. Whatever the broker queued meanwhile comes with the next `receive`."""
        session = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        session.SessionExpiryInterval = _SESSION_S
        session.MaximumPacketSize = MOST_PACKET_BYTES
        # The most that MQTT allows. With the usual 20, a burst overflows the broker's queue, which drops the rest.
        session.ReceiveMaximum = 65_535
        self._inbox, self._unacknowledged, self._answers = [], [], []
        try:
            self._client.connect(*self._broker.endpoint(), _KEEPALIVE_S, clean_start=False, properties=session)
            self._await_answer("connection_refused")
            # The retained status follows this subscription's answer, so it has come by the time of the next one's.
            self._client.subscribe(self._status_topic)
            self._await_answer(None)
            self._client.subscribe([(self._topic, 1), *((birth, 0) for birth in sorted(self._births))])
            self._await_answer("subscription_refused")
            self._client.unsubscribe(self._status_topic)
        except ssl.SSLCertVerificationError as error:
            raise RefusedError(
                "broker_certificate_rejected", self._broker.address, error=error.verify_message
            ) from error
        except OSError as error:
            raise InputError("broker_unreachable", self._broker.address, error=error.strerror or str(error)) from error
        self._is_up, self._last_failure, self.needs_announcing = True, "", True
        self._has_been_up = True
        _log.info("Connected to %s, and reading %s.", self._broker.address, self._topic)

    @contextmanager
    def receive(self, timeout_s: float) -> Iterator[list[ReceivedMessage]]:
        """Yield the messages that wait, or the next within `timeout_s`. They are acknowledged once the block ends."""
        if self._is_up:
            self._drain(timeout_s)
        else:
            self._reconnect()
        messages, unacknowledged = self._inbox, self._unacknowledged
        self._inbox, self._unacknowledged = [], []
        yield messages
        for message_id, qos in unacknowledged if self._is_up else ():
            self._client.ack(message_id, qos)

    def publish(self, publications: Sequence[Publication]) -> None:
        """Send `publications`. In an outage they are dropped, because every topic is announced again afterwards."""
        for item in publications if self._is_up else ():
            self._client.publish(item.topic, item.payload, retain=item.retain)

    def close(self) -> None:
        """Publish the last will, and disconnect."""
        self.publish([self._last_will])
        self._client.disconnect()

    def _drain(self, timeout_s: float) -> None:
        deadline = time.monotonic() + timeout_s + _LONGEST_BATCH_S
        seen = -1
        while self._is_up and seen < len(self._inbox) and time.monotonic() < deadline:
            seen = len(self._inbox)
            if self._client.loop(0 if seen else timeout_s):
                self._is_up = False
                _log.warning(Message("broker_lost", address=self._broker.address))

    def _reconnect(self) -> None:
        time.sleep(_RETRY_S)
        try:
            self.connect()
        except InputError as error:
            if str(error) != self._last_failure:
                _log.warning("%s", error)
            self._last_failure = str(error)

    def _await_answer(self, refusal_code: str | None) -> None:
        deadline = time.monotonic() + _HANDSHAKE_S
        while not self._answers:
            seen = len(self._inbox)
            if self._client.loop(0.1) and not self._answers:
                raise OSError("it closed the connection")
            if len(self._inbox) > seen:
                deadline = time.monotonic() + _HANDSHAKE_S
            elif time.monotonic() > deadline:
                raise OSError("it did not answer")
        if (answer := self._answers.pop()).is_failure and refusal_code:
            raise RefusedError(refusal_code, self._broker.address, answer=str(answer), topic=self._topic)

    def _on_connect(self, client: Client, _: Any, flags: ConnectFlags, answer: ReasonCode, *rest: Any) -> None:
        self._answers.append(answer)
        # Otherwise all but the first of a reading's publications wait for a TCP acknowledgement.
        if isinstance(link := client.socket(), socket.socket):
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def _on_subscribe(self, client: Client, _: Any, mid: int, answers: list[ReasonCode], *rest: Any) -> None:
        self._answers.append(answers[0])

    def _on_message(self, client: Client, _: Any, message: MQTTMessage) -> None:
        self._unacknowledged.append((message.mid, message.qos))
        if message.topic == self._topic:
            was_queued = not self._is_up
            self._inbox.append(ReceivedMessage(bytes(message.payload), time.time(), message.retain, was_queued))
        elif message.topic == self._status_topic:
            if message.retain and not self._has_been_up:
                self.retained_status = bytes(message.payload)
        elif message.payload == b"online":
            self.needs_announcing = True
