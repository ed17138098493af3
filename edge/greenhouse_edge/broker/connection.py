"""The one MQTT client.

Messages go at QoS 0 and unretained, because paho would queue QoS 1 messages through an outage and
deliver them stale. Instead we keep the latest message of each topic, and send it again while it is still valid.
Incoming messages are only queued in `inbox`, so that nothing in them can stall or kill paho's thread.
On each connection, a service stays deaf and silent until it knows that no other house uses its site's name.
"""

import queue
import secrets
import socket
import ssl
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

import paho.mqtt.client as paho
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from greenhouse_edge.broker.handshake import Handshake
from greenhouse_edge.broker.site_name import Claim, NameClaim
from greenhouse_edge.config import Mqtt
from greenhouse_edge.messages import Message
from greenhouse_edge.system.clock import Clock
from greenhouse_edge.system.errors import FaultLog, UserError, log

KEEPALIVE_SECONDS = 10
LONGEST_RETRY_SECONDS = 8
SHORT_SESSIONS = 3  # in a row, each shorter than the keep-alive, show that the broker keeps dropping us
LARGEST_PAYLOAD = 65_536
INBOX_SIZE = 256
STATUS_TOPICS = {"run": "status", "control": "control/status"}
REFRESH_TOPIC = "refresh"


class Received(NamedTuple):
    """One message, with its topic in full."""

    topic: str
    payload: bytes
    retained: bool


def _client(config: Mqtt) -> paho.Client:
    # The id lasts as long as the process, so the broker drops our dead connection, but never another house's live one.
    # MQTT 3.1.1 only promises ids of up to 23 letters and digits.
    name = "greenhouse" + secrets.token_hex(6)
    client = paho.Client(CallbackAPIVersion.VERSION2, name, protocol=paho.MQTTv311)
    client.suppress_exceptions = True
    client.reconnect_delay_set(1, LONGEST_RETRY_SECONDS)
    password = config.password.get_secret_value() if config.password else None
    if config.password_file:
        try:
            password = config.password_file.read_text("utf-8-sig").strip("\r\n")
        except (OSError, UnicodeDecodeError) as error:
            raise UserError(f"cannot read mqtt.password_file: {error}") from error
    if config.username:
        client.username_pw_set(config.username, password)
    if config.tls:
        try:
            client.tls_set_context(_tls_context(config))
        except OSError as error:
            raise UserError(f"cannot use mqtt.ca_file {config.ca_file}: {error}") from error
    return client


def _tls_context(config: Mqtt) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=config.ca_file)
    if config.ca_file:
        # An authority made by Mosquitto's manual lacks optional fields. Signatures, dates and names are still checked.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


class Connection:
    """Connects in the background and never gives up. `topics` are subscribed to in full, without a prefix.

    With a `state_dir`, it claims the site's name, and `receive` raises UserError if another house has it.
    """

    def __init__(
        self,
        config: Mqtt,
        site: str,
        role: str,
        clock: Clock,
        topics: Iterable[str] = (),
        state_dir: Path | None = None,
    ) -> None:
        self.prefix = prefix(site)
        self.inbox: queue.Queue[Received] = queue.Queue(INBOX_SIZE)
        self.connected = threading.Event()
        self.subscribed = threading.Event()
        self._address = (config.host, config.port or (8883 if config.tls else 1883))
        broker = "{}:{}".format(*self._address)
        self.fault_log = FaultLog(f"broker {broker}")
        self._clock = clock
        self._topics = list(topics)
        self._status = self.prefix + STATUS_TOPICS[role] if role in STATUS_TOPICS else None  # onlookers have none
        self.retained: dict[str, str] = {}
        """Sent first on each connection and each `resend`, by full topic."""
        self._latest: dict[str, tuple[str, float]] = {}
        self._sending = threading.Lock()
        self._refused = self._closing = False
        self._connected_at = 0.0
        self._short_sessions = 0
        self._subscription: int | None = None
        self._subscribing = threading.Lock()  # the answer must not overtake our note of the question
        self._client = _client(config)
        self._claim: NameClaim | None = None
        self._handshake: Handshake | None = None
        if state_dir:
            self._claim = NameClaim(site, role, broker, state_dir, clock)
            self._handshake = Handshake(
                self._client, self.prefix, STATUS_TOPICS, self._claim, self._go_online, self._stand_down
            )
        if self._status:
            self._client.will_set(self._status, "offline", qos=1, retain=True)
        self._client.on_socket_open = self._on_socket_open
        self._client.on_connect = self._on_connect
        self._client.on_connect_fail = self._on_connect_fail
        self._client.on_disconnect = self._on_disconnect
        self._client.on_subscribe = self._on_subscribe
        self._client.on_message = self._on_message

    def __enter__(self) -> Self:
        self._client.connect_async(*self._address, keepalive=KEEPALIVE_SECONDS)
        self._client.loop_start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing = True
        if self._handshake:
            self._handshake.cancel()
        if self._status and self.connected.is_set():  # a clean disconnect sends no will
            with suppress(RuntimeError):
                self._client.publish(self._status, "offline", qos=1, retain=True).wait_for_publish(1)
        self._client.disconnect()
        self._client.loop_stop()

    def publish(self, message: Message, valid_seconds: float, key: str = "") -> None:
        """`key` tells apart messages of one topic that do not replace each other."""
        payload = message.model_dump_json()
        with self._sending:
            self._latest[f"{message.topic} {key}"] = (payload, self._clock.monotonic() + valid_seconds)
            self.send(self.prefix + message.topic, payload)

    def send(self, topic: str, payload: str) -> None:
        """Now or never."""
        if self.connected.is_set():
            self._client.publish(topic, payload)

    def resend(self) -> None:
        if not self.connected.is_set():
            return
        with self._sending:
            for topic, payload in self.retained.items():
                self._client.publish(topic, payload, retain=True)
            for key, (payload, expiry) in self._latest.items():
                if self._clock.monotonic() < expiry:
                    self.send(self.prefix + key.partition(" ")[0], payload)

    def receive(self, seconds: float) -> list[Received]:
        """All that has arrived, waiting up to `seconds` for the first."""
        arrived = []
        with suppress(queue.Empty):
            arrived.append(self.inbox.get(timeout=max(seconds, 0)))
            while len(arrived) < INBOX_SIZE:
                arrived.append(self.inbox.get_nowait())
        if self._claim:
            self._claim.check()
        return arrived

    def _on_socket_open(self, _client: paho.Client, _data: Any, sock: Any) -> None:
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def _on_connect(self, _client: paho.Client, _data: Any, _flags: Any, reason: ReasonCode, _properties: Any) -> None:
        self._refused = reason.is_failure
        if reason in ("Not authorized", "Bad user name or password"):
            self.fault_log.report("wrong user name or password; check mqtt.username and the password. Retrying")
        elif self._refused:
            self.fault_log.report(f"connection refused ({reason}). Retrying")
        else:
            self._connected_at = time.monotonic()
            if self._handshake:
                self._handshake.begin()
            else:
                self._go_online()

    def _go_online(self) -> None:
        if self._topics:
            with self._subscribing:
                _, self._subscription = self._client.subscribe([(topic, 0) for topic in self._topics])
        if self._status:
            self._client.publish(self._status, "online", retain=True)
        self.connected.set()
        if self._short_sessions < SHORT_SESSIONS:
            self.fault_log.report(None)
        self.resend()

    def _stand_down(self) -> None:
        """Another house has the name."""
        if self._status and self.connected.is_set():
            self.connected.clear()
            self._client.publish(self._status, "offline", retain=True)
        with suppress(queue.Full):
            self.inbox.put_nowait(Received(self.prefix + Claim.topic, b"", False))  # wakes `receive`

    def _on_subscribe(self, _client: paho.Client, _data: Any, id_: int, reasons: list[ReasonCode], _more: Any) -> None:
        with self._subscribing:
            if id_ != self._subscription:
                return
        if refused := [topic for topic, reason in zip(self._topics, reasons, strict=False) if reason.is_failure]:
            self.fault_log.report(f"it does not let us read {refused[0]}; check its access list")
        else:
            self.subscribed.set()

    def _on_connect_fail(self, _client: paho.Client, _data: Any) -> None:
        error = sys.exception()  # paho calls this from its `except` block, and passes no reason
        cure = "check mqtt.tls and mqtt.ca_file" if isinstance(error, ssl.SSLError) else "is it running?"
        self.fault_log.report(f"cannot connect ({error}); {cure} Retrying")

    def _on_disconnect(self, *_: Any) -> None:
        was_asking = self._handshake is not None and self._handshake.cancel()
        was_connected = was_asking or self.connected.is_set()
        self.connected.clear()
        self.subscribed.clear()
        if was_connected:
            was_short = time.monotonic() - self._connected_at < KEEPALIVE_SECONDS
            self._short_sessions = self._short_sessions + 1 if was_short else 0
        if was_connected and self._short_sessions >= SHORT_SESSIONS:
            self.fault_log.report("it drops us again and again; see the broker's log")
        elif not (self._closing or self._refused):
            hung_up = "it hangs up before the login; check mqtt.port and mqtt.tls. Retrying"
            self.fault_log.report("connection lost. Retrying" if was_connected else hung_up)

    def _on_message(self, _client: paho.Client, _data: Any, message: paho.MQTTMessage) -> None:
        if len(message.payload) > LARGEST_PAYLOAD:
            log.debug("dropped %d bytes on %s", len(message.payload), message.topic)
            return
        if self._handshake:
            if self._closing:
                return
            self._handshake.hear(message)
            if not self.connected.is_set():
                return
            if message.topic == self._status and message.payload == b"offline" and not message.retain:
                self._client.publish(message.topic, "online", retain=True)  # that was the will of a dead predecessor
            if message.topic in self._handshake.topics and message.topic not in self._topics:
                return
        with suppress(queue.Empty):
            if self.inbox.full():  # in a flood, the newest matter most
                self.inbox.get_nowait()
        self.inbox.put_nowait(Received(message.topic, bytes(message.payload), message.retain))


def prefix(site: str) -> str:
    return f"greenhouse/{site}/"


def calls_for_resend(message: Received) -> bool:
    """For the topics on which someone asks, or says that it has just come online."""
    return not message.retained and (message.payload == b"online" or message.topic.endswith(f"/{REFRESH_TOPIC}"))
