"""`greenhouse control`: receive, decide, command, watch."""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from typing import Any

from pydantic import ValidationError

from greenhouse_edge.clock import Clock, utc
from greenhouse_edge.config import Config
from greenhouse_edge.config.base import first_problem
from greenhouse_edge.control.alarms import Alarms, conditions
from greenhouse_edge.control.controller import VALID_SECONDS, Controller
from greenhouse_edge.control.devices import LEASE_SECONDS, Devices
from greenhouse_edge.control.equipment import Equipment
from greenhouse_edge.control.inputs import CLOCK_SKEW_SECONDS
from greenhouse_edge.control.memory import Memory
from greenhouse_edge.control.outbound import Outbound
from greenhouse_edge.control.requests import Acknowledge, Override, Request, SetPoints
from greenhouse_edge.errors import log
from greenhouse_edge.lifecycle import notify, only_instance
from greenhouse_edge.messages import Actuators, Decision, Forecast, Heartbeat, Reading, Refusal
from greenhouse_edge.monitoring.home_assistant import birth_topics
from greenhouse_edge.mqtt import REFRESH_TOPIC, STATUS_TOPICS, Connection, Received, calls_for_resend, prefix

TICK_SECONDS, DECISION_SECONDS, HEARTBEAT_SECONDS = 5, 30, 60
START_SECONDS = 15  # time for the latest reading to be sent again, or the first to be taken
REFUSAL_SECONDS = 60  # between log lines about bad messages


class ControlService:
    def __init__(self, config: Config, clock: Clock, stack: ExitStack) -> None:
        site, now = config.site, clock.monotonic()
        self._config, self._clock = config, clock
        self.controller, self._alarms = controller, alarms = Controller(config, clock), Alarms(config, clock)
        self._equipment, self._devices, self._outbound = Equipment(config, now), Devices(config), Outbound(config)
        stack.enter_context(only_instance(site.state_dir, "control"))
        self._memory = Memory(site.state_dir, clock, controller, alarms, config.control.shadow)
        self._memory.restore(self._equipment)
        stack.callback(lambda: self._memory.save(self._equipment, regardless=True) if self._decision else None)
        takers: dict[Any, Callable[[Any], bool | None]] = {
            Reading: controller.inputs.add_reading,
            Forecast: controller.inputs.add_forecast,
            SetPoints: controller.set,
            Override: controller.overrule,
            Acknowledge: lambda request: alarms.acknowledge(request.name),
        }
        self._takers = {prefix(site.name) + kind.topic: (kind, take) for kind, take in takers.items()}
        self._decision: Decision | None = None
        self._decision_due, self._heartbeat_due, self._quiet_until, self._last_online = (
            now + START_SECONDS,
            now,
            now,
            now,
        )
        self._shown: object = None
        self._callers = {*(prefix(site.name) + t for t in (STATUS_TOPICS["run"], REFRESH_TOPIC)), *birth_topics(config)}
        topics = [*self._takers, *self._devices.topics, *self._callers]
        self.connection = stack.enter_context(Connection(config.mqtt, site.name, "control", clock, topics))
        log.info("controlling %s, under %s%s", site.name, prefix(site.name), " (shadow mode)" * config.control.shadow)

    def serve(self) -> None:
        notify("READY=1")
        while True:
            self.step(self.connection.receive(TICK_SECONDS))
            notify("WATCHDOG=1")

    def step(self, arrived: list[Received]) -> None:
        news, now = [self._take(message) for message in arrived], self._clock.monotonic()
        went_stale = self._decision and self._decision.terms and self.controller.inputs.value("t_in") is None
        if decided := bool(any(news) or went_stale or now >= self._decision_due):
            before, self._decision = self._decision, self.controller.decide()
            self._decision_due = now + DECISION_SECONDS
            self.connection.publish(self._decision, VALID_SECONDS)
            modes = {self._decision.mode, before.mode if before else None}
            if len(modes) > 1 and modes != {"feedback", "forecast"}:
                log.info("%s: %s", self._decision.mode, self._decision.reason)
        if self._decision:
            self._command(self._decision, now)
            self._report(decided, now)
            self._memory.save(self._equipment)

    def _command(self, decision: Decision, now: float) -> None:
        if not self.connection.connected.is_set():
            self._devices.renew_soon()
            return
        if now - self._last_online > LEASE_SECONDS:  # the devices have gone to their safe state: start the fans in turn
            self._equipment.forget(now)
            self._devices.forget()
        self._last_online = now
        for topic, payload in self._devices.commands(self._equipment.update(decision, now), now):
            self.connection.send(topic, payload)

    def _report(self, decided: bool, now: float) -> None:
        time, states = utc(self._clock.now()), self._devices.states(now)
        if states and (decided or states != self._shown):
            self._shown, (vent, curtain) = states, self._devices.positions(now)
            until = time + timedelta(seconds=VALID_SECONDS)
            actuators = Actuators(time=time, valid_until=until, vent=vent, curtain=curtain, devices=states)
            self.connection.publish(actuators, VALID_SECONDS)
        for alarm in self._alarms.update(conditions(self._config, self.controller.inputs, states)):
            log.warning("alarm %s %s: %s", alarm.name, "on" if alarm.active else "off", alarm.text)
            self.connection.publish(alarm, math.inf, key=alarm.name)
            self._outbound.tell(alarm)
            self._heartbeat_due = now
        if now >= self._heartbeat_due:
            self._heartbeat_due = now + HEARTBEAT_SECONDS
            self.connection.publish(Heartbeat(time=time, alarms=self._alarms.active), VALID_SECONDS)
            if self.connection.connected.is_set():  # without the broker, nothing is being controlled
                self._outbound.beat()

    def _take(self, message: Received) -> bool:
        """True if it calls for a new decision."""
        if message.topic in self._callers and calls_for_resend(message):
            self.connection.resend()
        if message.topic not in self._takers:
            self._devices.hear(message.topic, message.payload, self._clock.monotonic())
            return False
        kind, take = self._takers[message.topic]
        try:
            if message.retained:
                raise ValueError("it is retained, and so may be old; clear it, and publish without retain")
            parsed = kind.model_validate_json(message.payload)
            stamp = parsed.time if isinstance(parsed, Request) else None
            if stamp and abs(self._clock.now() - stamp.timestamp()) > CLOCK_SKEW_SECONDS:
                raise ValueError(f"its time is more than {CLOCK_SKEW_SECONDS} s from ours")
            return take(parsed) is not False
        except ValueError as error:
            self._refuse(message.topic, first_problem(error) if isinstance(error, ValidationError) else str(error))
            return False

    def _refuse(self, topic: str, problem: str) -> None:
        self.connection.publish(Refusal(time=utc(self._clock.now()), of=topic, problem=problem[:300]), 0)
        if self._clock.monotonic() >= self._quiet_until:
            self._quiet_until = self._clock.monotonic() + REFUSAL_SECONDS
            log.warning("ignoring a message on %s: %r", topic, problem[:300])


@contextmanager
def control_service(config: Config, clock: Clock) -> Iterator[ControlService]:
    with ExitStack() as stack:
        yield ControlService(config, clock, stack)
