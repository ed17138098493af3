"""What the equipment has really done, from the controller's `actuators` messages. Times are Unix seconds."""

import math
from collections import defaultdict
from dataclasses import dataclass

from greenhouse_edge.actuators.wiring_proof import WiringProof
from greenhouse_edge.actuators.work import shares_of
from greenhouse_edge.climate.kinds import KINDS, Levels, Output
from greenhouse_edge.climate.numbers import clamp
from greenhouse_edge.climate.variables import Values
from greenhouse_edge.config import Config
from greenhouse_edge.config.equipment import Device, Moving
from greenhouse_edge.house.model import Work
from greenhouse_edge.messages import Actuators

SET_BACK_SECONDS = 90  # a message from further ahead than this means that the clock has been set back


@dataclass
class Tracked:
    """One device. Its levels count from rest."""

    device: Device
    share: float
    """Of its output."""
    level: float = 0.0
    position: float = 0.0
    """How far a curtain or vent has got on its way to `level`."""
    since: float = -math.inf
    """When it last started or stopped, or when its last move ends."""
    is_known: bool = False

    def take(self, level: float, time: float) -> None:
        if not self.is_known:
            self.position = level
        elif isinstance(self.device, Moving) and level != self.level:
            self.since = time + abs(level - self.position) * self.device.travel_seconds
        elif bool(level) != bool(self.level):
            self.since = time
        self.level = level

    def run_for(self, seconds: float) -> float:
        """Returns its level times the seconds."""
        distance = self.level - self.position
        travel_seconds = self.device.travel_seconds if isinstance(self.device, Moving) else 0
        moving_seconds = min(abs(distance) * travel_seconds, seconds)
        moved = math.copysign(moving_seconds / travel_seconds, distance) if travel_seconds else distance
        self.position += moved
        return self.position * seconds - moved * moving_seconds / 2


class EquipmentLog:
    """Follows each device, and adds up its work between two readings."""

    def __init__(self, config: Config) -> None:
        self._is_shadow = config.control.shadow
        self._wiring = WiringProof(config.control.shadow)
        self.outputs: dict[Output, list[Tracked]] = {}
        for output, devices in config.fitted.items():
            shares = shares_of(devices)
            self.outputs[output] = [Tracked(device, shares[device.name]) for device in devices]
        self._all = [tracked for devices in self.outputs.values() for tracked in devices]
        self._time: float | None = None
        self._holds_until = -math.inf
        self._seconds = 0.0
        self._level_seconds: defaultdict[str, float] = defaultdict(float)
        self._unknown = set(self.outputs)
        """At some time since the last reading."""

    def level(self, output: Output) -> float:
        return round(sum(tracked.level * tracked.share for tracked in self.outputs[output]), 3)

    def position(self, output: Output) -> float:
        return sum(tracked.position * tracked.share for tracked in self.outputs[output])

    def unknown_devices(self, time: float, values: Values) -> list[str]:
        """Those whose level is known neither from the controller nor from a reading's `values`."""
        read = self.levels_in(values)
        unknown = (tracked.device for tracked in self._all if not self._is_told(tracked, time))
        return [device.name for device in unknown if device.output not in read]

    def hear(self, actuators: Actuators) -> None:
        time = actuators.time.timestamp()
        self._run_until(time)
        self._holds_until = actuators.valid_until.timestamp()
        for tracked in self._all:
            level = self._level_of(tracked.device.name, actuators)
            if level is not None:
                tracked.take(KINDS[tracked.device.output].working(level), time)
            tracked.is_known = level is not None

    def work_until(self, time: float, values: Values) -> Work:
        """Since the last call. Where the controller does not know an output, a reading's `values` may."""
        self._run_until(time)
        if self._time is not None and self._time > time + SET_BACK_SECONDS:
            for tracked in self._all:
                tracked.since = -math.inf
        self._time = time
        devices = {
            output: {
                tracked.device.name: tracked.share * self._level_seconds[tracked.device.name] / (self._seconds or 1)
                for tracked in members
            }
            for output, members in self.outputs.items()
        }
        levels = {
            output: clamp(sum(parts.values())) for output, parts in devices.items() if output not in self._unknown
        }
        read = {output: level for output, level in self.levels_in(values).items() if output in self._unknown}
        work = Work(levels | read, is_known=self._unknown <= read.keys(), devices=devices)
        self._seconds, self._level_seconds, self._unknown = 0.0, defaultdict(float), set()
        return work

    def levels_in(self, values: Values) -> Levels:
        """Of the outputs that have a column in the history."""
        columns: dict[str, Output] = {}
        for output in self.outputs:
            if name := KINDS[output].variable:
                columns.setdefault(name, output)
        return {output: values[name] for name, output in columns.items() if name in values}

    def _level_of(self, name: str, actuators: Actuators) -> float | None:
        """A report lags its order, and so counts only where the order does not."""
        state = actuators.devices.get(name)
        if state is None:
            return None
        if self._is_shadow or state.following is False:
            return self._wiring.believed(name, state.reported)
        return state.commanded

    def _is_told(self, tracked: Tracked, time: float) -> bool:
        return tracked.is_known and time <= self._holds_until

    def _run_until(self, time: float) -> None:
        before = time if self._time is None else self._time
        seconds = max(time - before, 0)
        self._time = max(before, time)
        self._seconds += seconds
        for tracked in self._all:
            self._level_seconds[tracked.device.name] += tracked.run_for(seconds)
            if seconds and not self._is_told(tracked, time):
                self._unknown.add(tracked.device.output)
