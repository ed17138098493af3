"""All that `control` decides, without its broker, its disk or its notifications. `simulate` runs the same."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from pydantic import BaseModel, ValidationError

from greenhouse_bridge.actuators import Port, Publication
from greenhouse_edge.actuators.demand import Demands, Orders
from greenhouse_edge.actuators.drives import Drives
from greenhouse_edge.actuators.work import consumption, positions
from greenhouse_edge.alarms.conditions import Condition, conditions
from greenhouse_edge.alarms.standing import Alarms
from greenhouse_edge.climate.numbers import MINUTE
from greenhouse_edge.config import Config
from greenhouse_edge.config.base import first_problem
from greenhouse_edge.control.controller import START_SECONDS, VALID_SECONDS, Controller
from greenhouse_edge.control.inputs import CLOCK_SKEW_SECONDS
from greenhouse_edge.control.saved import Downtime
from greenhouse_edge.messages import Actuators, Alarm, Decision, DeviceState, Forecast, Plan, Reading, Reply
from greenhouse_edge.monitoring.alarm_kinds import title_of
from greenhouse_edge.requests import REQUESTS, Acknowledge, Override, SetPoints
from greenhouse_edge.services.control_state import SAVE_SECONDS, SavedState
from greenhouse_edge.system.clock import Clock, utc

TICK_SECONDS = 5  # how often `step` is called when nothing arrives
DECISION_SECONDS = 30
BOOT_SECONDS = 15 * MINUTE
LONGEST_PROBLEM = 300  # characters; it may quote whatever was sent

FROM_RUN: dict[str, type[Reading | Forecast | Plan]] = {kind.topic: kind for kind in (Reading, Forecast, Plan)}


@dataclass
class Step:
    """What is to be sent after one step."""

    decision: Decision | None = None
    commands: list[Publication] = field(default_factory=list)
    actuators: Actuators | None = None
    alarms: list[Alarm] = field(default_factory=list)


def parse[Incoming: BaseModel](kind: type[Incoming], payload: bytes | str, is_retained: bool) -> Incoming:
    """Raises ValueError, with one line that names the cause."""
    if is_retained:
        raise ValueError("it is retained, and so may be old; clear it, and publish without retain")
    try:
        return kind.model_validate_json(payload)
    except ValidationError as error:
        raise ValueError(first_problem(error)) from None


def _has_changed(before: Orders, now: Orders) -> bool:
    """In more than the passing of time."""
    return any(
        before[output]._replace(settled_seconds=0) != now[output]._replace(settled_seconds=0) for output in before
    )


class Core:
    """Takes messages at any time, and acts on them at the next `step`."""

    def __init__(self, config: Config, clock: Clock, ports: Mapping[str, Port] | None = None) -> None:
        self._config = config
        self._clock = clock
        self.controller = Controller(config, clock)
        self.alarms = Alarms(config, clock)
        self.drives = Drives(config, clock.monotonic(), ports)
        self.decision: Decision | None = None
        self._decision_due = clock.monotonic() + START_SECONDS
        self.has_started = False
        """Whether it has anything worth saving."""
        self._has_settled = False
        self._demands: Demands = {}
        self._orders_seen: Orders = {}
        self._devices_shown: dict[str, DeviceState] = {}

    def take(self, message: Reading | Forecast | Plan) -> None:
        match message:
            case Reading():
                is_news = self.controller.take(message)
            case Forecast():
                is_news = self.controller.inputs.add_forecast(message)
            case Plan():
                is_news = self.controller.inputs.add_plan(message)
        if is_news:
            self._decision_due = -math.inf

    def answer(self, topic: str, payload: bytes | str, is_retained: bool = False) -> Reply:
        """Carry out a request, or refuse it."""
        reply: dict[str, object] = {"time": utc(self._clock.now()), "of": topic}
        try:
            request = parse(REQUESTS[topic], payload, is_retained)
            reply |= {"id": request.id, "by": request.by}
            reply |= {"text": self._carry_out(request), "accepted": True}
            self._decision_due = -math.inf
        except ValueError as error:
            reply |= {"text": str(error)[:LONGEST_PROBLEM], "accepted": False}
        return Reply.model_validate(reply)

    def _carry_out(self, request: SetPoints | Override | Acknowledge) -> str:
        now = self._clock.now()
        if request.time and abs(now - request.time.timestamp()) > CLOCK_SKEW_SECONDS:
            raise ValueError(f"its time is more than {CLOCK_SKEW_SECONDS} s from ours")
        match request:
            case SetPoints():
                return self.controller.targets.take(request, utc(now))
            case Override():
                return self.controller.overrule(request)
            case Acknowledge():
                self.alarms.acknowledge(request.name)
                return f"“{title_of(request.name)}” is acknowledged" if request.name else "All alarms are acknowledged"

    def step(self, connected: bool, undelivered: Sequence[str] = ()) -> Step:
        """`undelivered` says why notifications fail, if they do."""
        now, step, controller = self._clock.monotonic(), Step(), self.controller
        orders = self.drives.orders(now)
        decides = now >= self._decision_due or controller.has_gone_blind
        if decides:
            self.decision = step.decision = controller.decide(orders)
            self._decision_due = now + DECISION_SECONDS
            self.has_started = True
        if decides or _has_changed(self._orders_seen, orders):  # one device may have been waiting for another
            self._demands = controller.demands(orders)
            self._orders_seen = orders
        step.commands = self.drives.command(self._demands, now, connected)
        devices = self.drives.states(now)
        self._has_settled = devices == self._devices_shown and self.drives.have_met(self._demands, now)
        if decides or devices != self._devices_shown:
            self._devices_shown = devices
            step.actuators = self._actuators(devices) if devices else None
            present = conditions(self._config, controller.inputs, devices, now, controller.is_starting)
            delivery = Condition("not_delivering", bool(undelivered), "; ".join(undelivered) or "delivery works again")
            step.alarms = self.alarms.update([*present, delivery])
        return step

    @property
    def is_idle(self) -> bool:
        """No decision is due, and every device has done as it is asked. Unless one fails, a step would do nothing."""
        now = self._clock.monotonic()
        all_follow = all(device.following for device in self._devices_shown.values())
        is_waiting = now < self._decision_due and not self.controller.has_gone_blind
        return is_waiting and all_follow and self._has_settled

    def _actuators(self, devices: dict[str, DeviceState]) -> Actuators:
        time = utc(self._clock.now())
        reported = self.drives.devices.reported(self._clock.monotonic())
        work = positions(self._config, reported) | consumption(self._config, reported)
        valid_until = time + timedelta(seconds=VALID_SECONDS)
        return Actuators.model_validate({"time": time, "valid_until": valid_until, "devices": devices, **work})

    def essence(self) -> object:
        """Changes when something has been switched or asked for, which is then worth saving at once."""
        switched_on = {name: bool(device.commanded) for name, device in self._devices_shown.items()}
        return self.controller.essence(), self.alarms.acknowledged(), switched_on

    def saved(self) -> SavedState:
        motors = self.drives.saved(self._clock.monotonic())
        return SavedState(
            time=self._clock.now(), motors=motors, alarms=self.alarms.saved(), **dict(self.controller.saved())
        )

    def restore(self, saved: SavedState) -> None:
        downtime = self._downtime_since(saved.time)
        self.controller.restore(saved, downtime)
        self.alarms.restore(saved.alarms, downtime.at_most)
        self.drives.restore(saved.motors, downtime.at_most, downtime.stopped, self._clock.monotonic())

    def _downtime_since(self, saved_at: float) -> Downtime:
        by_the_clock = self._clock.now() - saved_at
        # The monotonic clock counts from the boot. Just after one, an unset clock makes a long power cut look short.
        has_just_booted = self._clock.monotonic() < BOOT_SECONDS
        is_unknown = by_the_clock < 0 or (has_just_booted and not self._clock.is_trusted())
        at_most = math.inf if is_unknown else by_the_clock
        return Downtime(by_the_clock, at_most, stopped=max(at_most - SAVE_SECONDS, 0))
