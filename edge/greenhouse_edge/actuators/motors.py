"""From demands to what each motor may do now. Times are monotonic seconds."""

import math
from collections.abc import Collection, Iterable, Mapping

from pydantic import Field

from greenhouse_edge.actuators.bank import Bank
from greenhouse_edge.actuators.demand import Demands, Ordered, Orders
from greenhouse_edge.actuators.motor import Motor
from greenhouse_edge.actuators.positioning import move
from greenhouse_edge.climate.kinds import KINDS
from greenhouse_edge.config import Config
from greenhouse_edge.config.equipment import Moving, Running
from greenhouse_edge.messages import Fraction, FrozenModel

MET_WITHIN = 0.006  # orders are rounded to hundredths


class SavedMotor(FrozenModel):
    level: Fraction
    seconds_since: float
    run_seconds: float = Field(ge=0)


class Motors:
    """All the devices of a house, each within its minimum times."""

    def __init__(self, config: Config, now: float) -> None:
        self._fitted = config.fitted
        self._motors = {device.name: Motor() for device in config.devices}
        self._moving = [device for device in config.devices if isinstance(device, Moving)]
        self.timed_motors = {
            device.name: device.travel_seconds for device in self._moving if device.port.is_timed_motor
        }
        """The travel time of each, by name."""
        self._banks = {
            output: Bank(running, self._motors, config.control)
            for output, devices in self._fitted.items()
            if (running := [device for device in devices if isinstance(device, Running)])
        }
        self._last_update = now
        self.sent_to_end_stop: set[str] = set()
        """The curtains and vents that the last update told to run for their whole travel time."""

    def forget(self, names: Iterable[str], now: float) -> None:
        """These have gone their own way. Each is left alone until its turn to start, or until it is not needed."""
        for name in names:
            self._motors[name] = self._left_to_itself(name, self._motors[name].run_seconds, now)

    def _left_to_itself(self, name: str, run_seconds: float, now: float) -> Motor:
        """A curtain may just have set off to its safe end stop, from a position that it only pretends to have."""
        motor = Motor(run_seconds=run_seconds)
        if name in self.timed_motors:
            motor.running_until = now + self.timed_motors[name]
        return motor

    def doubt_position(self, name: str, now: float) -> None:
        """It may have lost power, which also ended any move."""
        motor = self._motors[name]
        if not motor.decided:
            return
        motor.position_in_doubt = True
        motor.at_end_stop = False
        motor.running_until = -math.inf
        motor.since = min(motor.since, now)

    def update(self, demands: Demands, now: float, dead: Collection[str] = ()) -> dict[str, float]:
        """The level of each device that has been decided, by name. The `dead` are known not to run."""
        seconds = now - self._last_update
        self._last_update = now
        for name, motor in self._motors.items():
            if motor.level and name not in dead:
                motor.run_seconds += seconds

        for output, bank in self._banks.items():
            if output in demands:
                bank.update(demands[output], dead, seconds, now)
        self.sent_to_end_stop = set()
        for device in self._moving:
            if device.output in demands and move(device, self._motors[device.name], demands[device.output], now):
                self.sent_to_end_stop.add(device.name)
        return {name: motor.level for name, motor in self._motors.items() if motor.decided}

    def orders(self, now: float, dead: Collection[str] = ()) -> Orders:
        orders = {}
        for output, devices in self._fitted.items():
            motors = [self._motors[device.name] for device in devices if self._motors[device.name].decided]
            orders[output] = Ordered(
                working=max((KINDS[output].working(motor.level) for motor in motors), default=0),
                reached=max((KINDS[output].working(motor.position(now)) for motor in motors), default=0),
                settled_seconds=min((now - motor.since for motor in motors), default=math.inf),
                dead_share=sum(device.name in dead for device in devices) / len(devices),
            )
        return orders

    def have_met(self, demands: Demands, now: float) -> bool:
        """Whether each output is at its demand, with nothing still on its way."""
        for output, demand in demands.items():
            motors = [self._motors[device.name] for device in self._fitted.get(output, [])]
            if not all(motor.decided and now > max(motor.since, motor.running_until) for motor in motors):
                return False
            if motors and abs(sum(motor.level for motor in motors) / len(motors) - demand.level) > MET_WITHIN:
                return False
        return True

    def saved(self, now: float) -> dict[str, SavedMotor]:
        return {
            name: SavedMotor(level=motor.level, seconds_since=now - motor.since, run_seconds=motor.run_seconds)
            for name, motor in self._motors.items()
            if motor.decided
        }

    def restore(self, saved: Mapping[str, SavedMotor], saved_at: float | None) -> None:
        """`saved_at` is None if the devices have gone their own way since."""
        for name in saved.keys() & self._motors.keys():
            level, run_seconds = saved[name].level, saved[name].run_seconds
            if saved_at is None:
                self._motors[name] = self._left_to_itself(name, run_seconds, now=self._last_update)
            else:
                self._motors[name] = Motor(level, since=saved_at - saved[name].seconds_since, run_seconds=run_seconds)
