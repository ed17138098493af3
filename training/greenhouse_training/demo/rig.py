"""The real services between emulated consoles and an embedded broker.

The clock stands still until a minute's reading has gone all the way round to a command, so a busy computer slows the
demo down but does not change it.
"""

import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from greenhouse_bridge.emulator import Emulator
from greenhouse_edge.actuators.work import positions
from greenhouse_edge.broker.connection import Connection, Received, prefix
from greenhouse_edge.climate.numbers import MINUTE
from greenhouse_edge.climate.variables import DEFAULT_FIELDS, STEP_SECONDS
from greenhouse_edge.config import Config
from greenhouse_edge.history.imported import store_import
from greenhouse_edge.messages import Actuators, Decision, DeviceState, Forecast, Plan, Reading
from greenhouse_edge.services.control import control_service
from greenhouse_edge.services.run import forecast_service
from greenhouse_edge.system.clock import SteppedClock, utc
from greenhouse_edge.web.login.password import random_password, set_password
from greenhouse_training.demo.broker import LOOPBACK, embedded_broker
from greenhouse_training.demo.worlds import World

SITE = "demo"
PATIENCE_SECONDS = 30
TARGETS = {"heat_below": 17, "temperature": 26}
EQUIPMENT: dict[str, list[dict[str, object]]] = {
    "fans": [{"name": name, "kilowatts": size} for name, size in (("small fan", 3), ("east fan", 6), ("west fan", 6))],
    "heaters": [{"name": "heater", "kind": "variable", "kilowatts": 200}],
    "curtains": [{"name": "shade", "kind": "shade"}],
}
PRICES = {"heat_kwh": 0.06, "power_kwh": 0.2, "currency": "€"}
SHOWN = (Reading, Plan, Forecast, Decision, Actuators)


def _plain(device: dict[str, object]) -> dict[str, object]:
    return device | {"dialect": "plain", "topic": f"demo/{device['name']}", "state_topic": f"demo/{device['name']}/is"}


@dataclass(frozen=True)
class Minute:
    """The latest messages, as a subscriber received them."""

    reading: Reading
    plan: Plan
    forecast: Forecast
    decision: Decision
    actuators: Actuators


class Rig:
    def __init__(self, world: World, stack: ExitStack, record: Path | None = None) -> None:
        self._world = world
        self._clock = SteppedClock(world.start)
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="greenhouse-demo-")))
        self._consoles = {role: stack.enter_context(Emulator(folder / role)) for role in DEFAULT_FIELDS}
        place = dict(zip(("latitude", "longitude"), world.position or (), strict=False))
        self.config = config = Config.model_validate(
            {
                "site": {"name": SITE, "timezone": world.timezone, "state_dir": folder, **place},
                "stations": {role: {"port": str(console.path)} for role, console in self._consoles.items()},
                "control": TARGETS,
                **{table: list(map(_plain, devices)) for table, devices in EQUIPMENT.items()},
                "web": {"host": LOOPBACK, "port": 0},
                "prices": PRICES,
                "mqtt": {"host": LOOPBACK, "port": stack.enter_context(embedded_broker())},
            }
        )
        self.password = random_password()
        set_password(folder, self.password)
        if world.past:
            store_import(folder, world.past)
        topics = [prefix(SITE) + kind.topic for kind in SHOWN]
        self._viewer = stack.enter_context(Connection(config.mqtt, SITE, "viewer", self._clock, topics))
        self._control = stack.enter_context(control_service(config, self._clock))
        self._forecast = stack.enter_context(forecast_service(config, self._clock, record, "emulated consoles"))
        for connection in (self._viewer, self._control.connection, self._forecast.connection):
            if not connection.subscribed.wait(PATIENCE_SECONDS):
                raise TimeoutError("the embedded broker does not answer")
        while self._forecast.do_chores():  # it learns the house from its past
            pass
        self.page = self._forecast.display.web.address
        self._latest: dict[str, bytes] = {}

    def minutes(self) -> Iterator[Minute]:
        equipment: dict[str, float] = {}
        while (values := self._world.minute(int(self._clock.now()), equipment)) is not None:
            for role, console in self._consoles.items():
                console.fields = {field: values[name] for name, field in DEFAULT_FIELDS[role].items() if name in values}
            self._forecast.poll()
            deadline = time.monotonic() + PATIENCE_SECONDS
            self._let_control_hear(self._due_from_run(), deadline)
            equipment = self._obey()
            self._let_control_hear({str(device.state_topic) for device in self.config.devices}, deadline)
            yield self._watch(deadline)
            self._clock.advance(MINUTE)

    def _due_from_run(self) -> set[str]:
        topics = [Reading.topic, Plan.topic, *([] if self._clock.now() % STEP_SECONDS else [Forecast.topic])]
        return {prefix(SITE) + topic for topic in topics}

    def _let_control_hear(self, topics: set[str], deadline: float) -> None:
        arrived: list[Received] = []
        while not topics <= {message.topic for message in arrived} and time.monotonic() < deadline:
            arrived += self._control.connection.receive(0.05)
        self._control.step(arrived)

    def _devices(self) -> dict[str, DeviceState]:
        return self._control.core.drives.states(self._clock.monotonic())

    def _obey(self) -> dict[str, float]:
        """The devices report their orders. Returns what they do to the house."""
        levels = dict.fromkeys((device.name for device in self.config.devices), 0.0)
        levels |= {name: state.commanded for name, state in self._devices().items()}
        for device in self.config.devices:
            self._viewer.send(str(device.state_topic), str(levels[device.name]))
        return {name: level or 0.0 for name, level in positions(self.config, levels).items()}

    def _is_current(self, actuators: Actuators | None) -> bool:
        return bool(actuators and actuators.time == utc(self._clock.now()) and actuators.devices == self._devices())

    def _watch(self, deadline: float) -> Minute:
        """Waits until the controller's last word has reached both `run` and the viewer."""
        while not self._is_current(self._forecast.latest.get(Actuators)) and time.monotonic() < deadline:
            self._forecast.listen(0.05)
        while time.monotonic() < deadline:
            self._latest |= {m.topic.removeprefix(prefix(SITE)): m.payload for m in self._viewer.receive(0.05)}
            if len(self._latest) == len(SHOWN):
                minute = Minute(
                    Reading.model_validate_json(self._latest[Reading.topic]),
                    Plan.model_validate_json(self._latest[Plan.topic]),
                    Forecast.model_validate_json(self._latest[Forecast.topic]),
                    Decision.model_validate_json(self._latest[Decision.topic]),
                    Actuators.model_validate_json(self._latest[Actuators.topic]),
                )
                stamps = {minute.reading.time, minute.plan.issued_at, minute.decision.time}
                if stamps == {utc(self._clock.now())} and self._is_current(minute.actuators):
                    return minute
        raise TimeoutError("a reading did not come back as a command")
