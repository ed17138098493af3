"""`greenhouse control`: receive, decide, command, tell."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from greenhouse_bridge.actuators import Publication
from greenhouse_edge.alarms.delivery import Delivery, SavedOutbox
from greenhouse_edge.broker.connection import (
    REFRESH_TOPIC,
    STATUS_TOPICS,
    Connection,
    Received,
    calls_for_resend,
    prefix,
)
from greenhouse_edge.config import Config
from greenhouse_edge.control.controller import VALID_SECONDS
from greenhouse_edge.control.explanation import newly_held_back
from greenhouse_edge.messages import Alarm, Decision, Heartbeat, Refusal, Reply
from greenhouse_edge.monitoring.home_assistant import birth_topics
from greenhouse_edge.requests import REQUESTS, Override
from greenhouse_edge.services.control_core import FROM_RUN, LONGEST_PROBLEM, TICK_SECONDS, Core, parse
from greenhouse_edge.services.control_state import SAVE_SECONDS, SavedState
from greenhouse_edge.system.clock import Clock, utc
from greenhouse_edge.system.errors import log
from greenhouse_edge.system.lifecycle import notify, only_instance
from greenhouse_edge.system.state_file import StateFile

HEARTBEAT_SECONDS = 60
REFUSAL_SECONDS = 60  # between log lines about bad messages


class ControlService:
    def __init__(self, config: Config, clock: Clock, stack: ExitStack) -> None:
        site, ours = config.site, prefix(config.site.name)
        self._clock = clock
        self.core = Core(config, clock)
        stack.enter_context(only_instance(site.state_dir, "control"))

        self._outbox_file = StateFile(site.state_dir / "outbox.json", SavedOutbox)
        self._saved_outbox = self._outbox_file.read() or SavedOutbox()
        self._delivery = stack.enter_context(closing(Delivery(config, self._saved_outbox)))
        self._undelivered: list[str] = []
        stack.callback(self._save_outbox)

        self._state_file = StateFile(site.state_dir / "control.json", SavedState)
        if saved := self._state_file.read(config):
            self.core.restore(saved)
        self._saved_essence: object = None
        stack.callback(self._save)

        self._mode = ""
        self._replies: list[Reply] = []
        self._save_due = self._heartbeat_due = self._quiet_until = clock.monotonic()
        self._incoming = {ours + topic: topic for topic in (*FROM_RUN, *REQUESTS)}
        self._callers = {ours + STATUS_TOPICS["run"], ours + REFRESH_TOPIC, *birth_topics(config)}
        topics = [*self._incoming, *self.core.drives.devices.topics, *self._callers]
        self.connection = Connection(config.mqtt, site.name, "control", clock, topics, site.state_dir)
        stack.enter_context(self.connection)
        stack.callback(lambda: self._send(self.core.drives.devices.parting_commands()))
        log.info("controlling %s, under %s%s", site.name, ours, " (shadow mode)" if config.control.shadow else "")

    def serve(self) -> None:
        notify("READY=1")
        while True:
            self.step(self.connection.receive(TICK_SECONDS))
            notify("WATCHDOG=1")

    def step(self, arrived: list[Received]) -> None:
        for message in arrived:
            self._take(message)
        undelivered, decision_before = self._delivery.problems(), self.core.decision
        step = self.core.step(self.connection.connected.is_set(), undelivered)
        self._delivery.tell(step.alarms)  # first, since a stop can come at any moment, and saves only what is queued
        if step.decision:
            self._announce(step.decision)
        self._send(step.commands)
        if step.actuators:
            self.connection.publish(step.actuators, VALID_SECONDS)
        self._tell(step.alarms)
        has_news = step.alarms or self._replies or undelivered != self._undelivered
        if has_news or self._clock.monotonic() >= self._heartbeat_due:
            self._undelivered = undelivered
            self._beat()
        if self._clock.monotonic() >= self._save_due or self.core.essence() != self._saved_essence:
            self._save()
        self._reply(decision_before)

    def _send(self, commands: list[Publication]) -> None:
        for topic, payload in commands:
            self.connection.send(topic, payload)

    def _take(self, message: Received) -> None:
        if message.topic in self._callers and calls_for_resend(message):
            self.connection.resend()
        topic = self._incoming.get(message.topic)
        if topic is None:
            self.core.drives.devices.hear(message.topic, message.payload, message.retained)
        elif topic in REQUESTS:
            self._replies.append(reply := self.core.answer(topic, message.payload, message.retained))
            if not reply.accepted:
                self._refuse(message.topic, reply.text)
        else:
            try:
                self.core.take(parse(FROM_RUN[topic], message.payload, message.retained))
            except ValueError as error:
                self._refuse(message.topic, str(error)[:LONGEST_PROBLEM])

    def _reply(self, before: Decision | None) -> None:
        """Last in a step, so that whoever hears a reply already has the messages that show its effect."""
        for reply in self._replies:
            texts = [reply.text]
            if reply.accepted and reply.of == Override.topic and self.core.decision:
                texts += newly_held_back(self.core.decision, before)
            if reply.accepted and self._state_file.is_failing:
                texts.append("It could not be saved, so a restart will undo it")
            self.connection.publish(reply.model_copy(update={"text": ". ".join(texts)}), 0)
        self._replies = []

    def _refuse(self, topic: str, problem: str) -> None:
        self.connection.publish(Refusal(time=utc(self._clock.now()), of=topic, problem=problem), 0)
        if self._clock.monotonic() >= self._quiet_until:
            self._quiet_until = self._clock.monotonic() + REFUSAL_SECONDS
            log.warning("ignoring a message on %s: %r", topic, problem)

    def _announce(self, decision: Decision) -> None:
        self.connection.publish(decision, VALID_SECONDS)
        if decision.mode != self._mode:
            log.info("%s: %s", decision.mode, decision.reason)
        self._mode = decision.mode

    def _tell(self, alarms: list[Alarm]) -> None:
        for alarm in alarms:
            log.warning("alarm %s %s: %s", alarm.name, "on" if alarm.active else "off", alarm.text)
            self.connection.publish(alarm, math.inf, key=alarm.name)
        self._save_outbox()

    def _beat(self) -> None:
        alarms, now = self.core.alarms, utc(self._clock.now())
        heartbeat = Heartbeat(time=now, alarms=alarms.active, standing=alarms.standing(), problems=self._undelivered)
        self.connection.publish(self.core.controller.targets.message(now), VALID_SECONDS)
        self.connection.publish(heartbeat, VALID_SECONDS)
        if self.connection.connected.is_set():  # without the broker, nothing is being controlled
            self._delivery.beat()
            self._heartbeat_due = self._clock.monotonic() + HEARTBEAT_SECONDS
        else:  # beat as soon as it is there
            self._heartbeat_due = self._clock.monotonic()

    def _save_outbox(self) -> None:
        if (outbox := self._delivery.saved()) != self._saved_outbox:
            self._outbox_file.write(outbox)
            self._saved_outbox = outbox  # only now, so that a stop in the middle of the write has it written again

    def _save(self) -> None:
        if self.core.has_started:
            self._save_due, self._saved_essence = self._clock.monotonic() + SAVE_SECONDS, self.core.essence()
            self._state_file.write(self.core.saved())


@contextmanager
def control_service(config: Config, clock: Clock) -> Iterator[ControlService]:
    with ExitStack() as stack:
        yield ControlService(config, clock, stack)
