"""The fans, heaters or coolers of one output, within their minimum times. Times are monotonic seconds."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from greenhouse_edge.actuators.demand import Demand
from greenhouse_edge.actuators.motor import Motor
from greenhouse_edge.actuators.stages import Staging, sizes_of
from greenhouse_edge.config import Control
from greenhouse_edge.config.equipment import Running

LEVEL_DEAD_BAND = 0.02
# A variable device starts and stops at these shares of its least level. The gap keeps it from cycling.
START_SHARE = 0.7
STOP_SHARE = 0.3
RETRY_SECONDS = 1800  # a dead relay is tried this often, so that a repair is noticed
TRIAL_SECONDS = 60  # long enough for it to answer


class Bank:
    """Relays are staged, and variable devices run at the demand. They start one after another."""

    def __init__(self, devices: Sequence[Running], motors: Mapping[str, Motor], settings: Control) -> None:
        self._devices = devices
        self._relays = [device for device in devices if device.drive == "switch"]
        self._variable = [device for device in devices if device.drive == "variable"]
        self._sizes = sizes_of(devices)
        self._motors = motors
        self._staging = Staging(settings.stage_hysteresis)
        self._stagger_seconds = settings.stagger_seconds
        self._last_start = -math.inf

    def update(self, demand: Demand, dead: Collection[str], seconds: float, now: float) -> None:
        """The `dead` are known not to run. `seconds` have passed since the last update."""
        if not demand.level and all(self._is_known_to_rest(device) for device in self._devices):
            self._staging.rest()
            return
        wanted = self._staged(demand.level, dead, seconds, now) | self._varied(demand.level, dead)
        if demand.may_start:
            for device in sorted(self._devices, key=lambda device: (device.name in dead, self._use(device))):
                self._raise(device, wanted[device.name], now)
        # A device that is being replaced by one of another size runs on until that one has started.
        is_waiting = any(wanted[device.name] and not self._level(device) for device in self._devices)
        for device in self._devices:
            motor = self._motors[device.name]
            if wanted[device.name]:
                if motor.level - wanted[device.name] >= LEVEL_DEAD_BAND:
                    motor.level = wanted[device.name]
            elif motor.level or not motor.decided:
                is_the_last = self._running(self._devices) == [device]
                is_needed = is_the_last and (demand.keep_one_running or (is_waiting and demand.may_start))
                may_be_running_unseen = is_waiting and not motor.decided  # after a restart, stop none too soon
                if not (is_needed or may_be_running_unseen) and now - motor.since >= device.min_on_seconds:
                    motor.level, motor.since = 0.0, now

    def _raise(self, device: Running, level: float, now: float) -> None:
        motor = self._motors[device.name]
        if motor.level:
            if level - motor.level >= LEVEL_DEAD_BAND or level == 1:
                motor.level = level
            return
        has_rested = now - motor.since >= device.min_off_seconds
        is_its_turn = now - self._last_start >= self._stagger_seconds
        if level and has_rested and is_its_turn:
            motor.level, motor.since = level, now
            self._last_start = now

    def _staged(self, level: float, dead: Collection[str], seconds: float, now: float) -> dict[str, float]:
        """A dead relay is a stage only when the working ones are not enough, since only its reports may be at fault."""
        working = [device for device in self._relays if device.name not in dead]
        asked = level * self._total(self._relays)
        sizes = [self._sizes[device.name] for device in working]
        chosen = self._choose(
            working, self._staging.wanted(sizes, asked, self._total(self._running(working)), seconds), now
        )
        missing = asked - self._total(working)
        for device in self._relays:
            if device.name in dead:
                if missing > self._sizes[device.name] / 2 or (asked and self._is_on_trial(device, bool(chosen), now)):
                    chosen.append(device)
                missing -= self._sizes[device.name]
        return {device.name: float(device in chosen) for device in self._relays}

    def _choose(self, devices: list[Running], counts: Counter[float], now: float) -> list[Running]:
        """Those that run are kept. The least used starts first, and the most used stops first."""

        def preference(device: Running) -> tuple[bool, bool, float]:
            motor = self._motors[device.name]
            if motor.level:
                return False, now - motor.since >= device.min_on_seconds, motor.run_seconds
            return True, now - motor.since < device.min_off_seconds, motor.run_seconds

        chosen = []
        for device in sorted(devices, key=preference):
            if counts[self._sizes[device.name]] > 0:
                counts[self._sizes[device.name]] -= 1
                chosen.append(device)
        return chosen

    def _is_on_trial(self, device: Running, others_run: bool, now: float) -> bool:
        motor = self._motors[device.name]
        if motor.level:
            return now - motor.since < TRIAL_SECONDS
        return others_run and now - motor.since >= RETRY_SECONDS

    def _varied(self, level: float, dead: Collection[str]) -> dict[str, float]:
        """The working devices turn up to make good a dead one."""
        working = [device for device in self._variable if device.name not in dead]
        if working:
            level = min(level * self._total(self._variable) / self._total(working), 1.0)
        wanted = {}
        for device in self._variable:
            is_needed = level > device.least_level * (STOP_SHARE if self._level(device) else START_SHARE)
            wanted[device.name] = round(max(level, device.least_level), 2) if is_needed else 0.0
        return wanted

    def _is_known_to_rest(self, device: Running) -> bool:
        motor = self._motors[device.name]
        return motor.decided and not motor.level

    def _level(self, device: Running) -> float:
        return self._motors[device.name].level

    def _use(self, device: Running) -> float:
        return self._motors[device.name].run_seconds

    def _running(self, devices: Sequence[Running]) -> list[Running]:
        return [device for device in devices if self._level(device)]

    def _total(self, devices: Sequence[Running]) -> float:
        return sum(self._sizes[device.name] for device in devices)
