"""`greenhouse simulate`: the decisions of both services on simulated time, with no broker, port, page or disk."""

import json
from collections.abc import Iterator
from typing import Any, BinaryIO

from pydantic import ConfigDict, ValidationError

from greenhouse_edge.actuators.stand_in import StandIn
from greenhouse_edge.climate.kinds import KINDS
from greenhouse_edge.config import Config
from greenhouse_edge.config.base import Table, first_problem, suggestion
from greenhouse_edge.config.stations import Stations
from greenhouse_edge.forecast.model import Model
from greenhouse_edge.forecast.pipeline import Pipeline
from greenhouse_edge.messages import (
    Alarm,
    Decision,
    DeviceState,
    Forecast,
    FrozenModel,
    Measurements,
    Plan,
    Reading,
    Score,
)
from greenhouse_edge.planning.planner import Planner, SavedPlanner
from greenhouse_edge.requests import REQUESTS
from greenhouse_edge.sensors.health import SavedHealth
from greenhouse_edge.services.control_core import TICK_SECONDS, Core, Step
from greenhouse_edge.services.control_state import SavedState
from greenhouse_edge.services.sequence import PollMessage, follow_poll
from greenhouse_edge.sources.readings import Readings
from greenhouse_edge.sources.source import Poll
from greenhouse_edge.system.clock import SteppedClock
from greenhouse_edge.system.errors import UserError

LONGEST_LINE_BYTES = 65_536  # as for a message over MQTT
POWER_CUT_SECONDS = 3600  # a longer gap between two lines is a power cut; in a shorter one, `control` runs on


class SimulatedRequest(Table):
    topic: str
    payload: dict[str, Any]


class SimulatedPoll(Measurements, Table):
    """One line of input."""

    model_config = ConfigDict(allow_inf_nan=True)  # a simulator's NaN is a missing value
    requests: list[SimulatedRequest] | None = None
    silent: list[str] | None = None
    """The devices that are dead during this poll."""
    restart: bool = False
    """Both services have been stopped since the line before."""

    @property
    def values(self) -> dict[str, float]:
        return {name: value for name, value in self if isinstance(value, float)}


class Answer(FrozenModel):
    """One line of output: how things stand just before the next poll."""

    levels: dict[str, float]
    alarms: list[str]
    mode: str
    told: list[Alarm]
    """The alarm messages since the line before."""
    refused: list[str]
    reading: Reading
    plan: Plan | None
    forecast: Forecast | None
    """These two, if this poll gave one."""
    control: Decision | None
    devices: dict[str, DeviceState]


class Simulation:
    def __init__(self, config: Config, model: Model, start: float) -> None:
        # The lines take the place of the stations and inputs, and say by themselves which variables there are.
        self._config = config = config.model_copy(update={"stations": Stations(), "inputs": {}})
        self._clock = SteppedClock(start)
        self._devices = {device.name: StandIn(device.drive) for device in config.devices}
        self._at_rest = {device.name: KINDS[device.output].rest for device in config.devices}
        self._orders = dict(self._at_rest)
        self._readings = Readings({}, config.offsets)
        self._pipeline = Pipeline(model, config.site.position)
        self._planner = Planner(config) if config.devices else None
        self._core = Core(config, self._clock, self._devices)
        self._last_poll: float | None = None
        self._positions: dict[str, float] = {}
        self._told: list[Alarm] = []

    def poll(self, poll: SimulatedPoll) -> Answer:
        """Raises ValueError for a line that makes no sense."""
        time = poll.time.timestamp()
        interval = self._reach(time, poll.restart)
        self._silence(poll.silent or [])
        messages: list[PollMessage] = []
        polled = Poll(time, inputs=self._positions | poll.values)
        follow_poll(polled, self._readings, self._pipeline, messages.append, self._planner)
        reading = next(message for message in messages if isinstance(message, Reading))
        for message in messages:
            if not isinstance(message, Score):
                self._core.take(message)
        refused = [problem for request in poll.requests or [] if (problem := self._ask(request))]
        self._step()
        self._run_until(time + interval)

        devices, decision = self._core.drives.states(self._clock.monotonic()), self._core.decision
        told, self._told = self._told, []
        self._orders |= {name: device.commanded for name, device in devices.items()}
        return Answer(
            levels=self._orders,
            alarms=self._core.alarms.active,
            mode=decision.mode if decision else "waiting",
            told=told,
            refused=refused,
            reading=reading,
            plan=next((message for message in messages if isinstance(message, Plan)), None),
            forecast=next((message for message in messages if isinstance(message, Forecast)), None),
            control=decision,
            devices=devices,
        )

    def _reach(self, time: float, restart: bool) -> float:
        """Let the time until this poll pass. Returns the seconds until the next one is expected."""
        poll_seconds = self._config.site.poll_seconds
        gap = poll_seconds if self._last_poll is None else time - self._last_poll
        if gap <= 0:
            raise ValueError("its time is not after that of the line before")
        self._last_poll = time
        stopped = None
        if restart or gap > POWER_CUT_SECONDS:
            stopped = self._core.saved().model_dump_json()
        else:
            self._run_until(time)
        self._clock.advance(max(time - self._clock.now(), 0))
        self._clock.time = time  # it has run past a poll that comes sooner than expected
        if stopped:
            self._core = Core(self._config, self._clock, self._devices)
            self._core.restore(SavedState.model_validate_json(stopped))
            if self._planner:
                learned = SavedPlanner.model_validate_json(self._planner.saved().model_dump_json())
                self._planner = Planner(self._config, learned)
            self._pipeline.announced = False
            self._positions = {}
            health = SavedHealth.model_validate_json(self._readings.health.saved().model_dump_json())
            self._readings = Readings({}, self._config.offsets, health)
        if gap > POWER_CUT_SECONDS:
            self._orders = dict(self._at_rest)
        return min(gap, poll_seconds)

    def _silence(self, names: list[str]) -> None:
        for name in names:
            if name not in self._devices:
                raise ValueError(f"silent: the config has no device {name!r}; {suggestion(name, self._devices)}")
        for name, device in self._devices.items():
            device.dead = name in names

    def _ask(self, request: SimulatedRequest) -> str | None:
        """Why the request is refused, if it is."""
        if request.topic not in REQUESTS:
            raise ValueError(f"requests: unknown topic {request.topic!r}; {suggestion(request.topic, REQUESTS)}")
        reply = self._core.answer(request.topic, json.dumps(request.payload))
        return None if reply.accepted else f"{request.topic}: {reply.text}"

    def _run_until(self, time: float) -> None:
        while self._clock.now() + TICK_SECONDS < time:
            self._clock.advance(TICK_SECONDS)
            if not self._core.is_idle or any(device.dead for device in self._devices.values()):
                self._step()

    def _step(self) -> None:
        step: Step = self._core.step(connected=True)
        self._told += step.alarms
        if step.actuators:
            self._positions = step.actuators.values
        for message in (step.decision, step.actuators):
            if self._planner and message:
                self._planner.hear(message)


def simulate(config: Config, model: Model, lines: BinaryIO) -> Iterator[Answer]:
    """Answers each line before it reads the next."""
    simulation = None
    for number, line in enumerate(iter(lambda: lines.readline(LONGEST_LINE_BYTES + 1), b""), start=1):
        try:
            if len(line) > LONGEST_LINE_BYTES:
                raise ValueError(f"it is over the limit of {LONGEST_LINE_BYTES} bytes; write one poll on each line")
            if text := line.decode("utf-8-sig").strip():
                poll = SimulatedPoll.model_validate_json(text)
                simulation = simulation or Simulation(config, model, poll.time.timestamp())
                yield simulation.poll(poll)
        except ValueError as error:
            problem = first_problem(error) if isinstance(error, ValidationError) else error
            raise UserError(f"line {number} of the input: {problem}") from error
