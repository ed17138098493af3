"""What the controller keeps over a restart, in control.json."""

import math
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from greenhouse_edge.clock import Clock
from greenhouse_edge.control.alarms import Alarms, Standing
from greenhouse_edge.control.controller import Controller
from greenhouse_edge.control.devices import LEASE_SECONDS
from greenhouse_edge.control.equipment import Equipment, Motor
from greenhouse_edge.control.fallback import Fallback
from greenhouse_edge.control.requests import Override, SetPoints
from greenhouse_edge.control.supervisor import STORM_HOLD_SECONDS
from greenhouse_edge.errors import Trouble, UserError, log
from greenhouse_edge.files import replacing_text, set_aside
from greenhouse_edge.messages import Fraction, Part

SAVE_SECONDS = 240
SHORT_RESTART_SECONDS = 900


class _Motor(Part):
    level: Fraction
    seconds_since: float
    run_seconds: float = Field(ge=0)


class _Saved(Part):
    version: Literal[1] = 1
    time: float
    integrals: dict[str, Fraction]
    set_points: SetPoints
    override: Override
    calm_seconds: float
    fallback: Fallback
    motors: dict[str, _Motor]
    alarms: dict[str, bool]
    """The active ones, and whether each is acknowledged."""


class Memory:
    def __init__(self, folder: Path, clock: Clock, controller: Controller, alarms: Alarms, shadow: bool) -> None:
        self._shadow = shadow
        self._path, self._clock, self._controller, self._alarms = folder / "control.json", clock, controller, alarms
        self._trouble = Trouble(str(self._path))
        self._due = 0.0
        self._essence: tuple[object, ...] = ()

    def save(self, equipment: Equipment, regardless: bool = False) -> None:
        """When something has been switched or asked for, and otherwise every few minutes."""
        now, controller, override = self._clock.monotonic(), self._controller, self._controller.override
        alarms = {name: self._alarms.standing[name].acknowledged for name in self._alarms.active}
        motors = {name: m for name, m in equipment.motors.items() if math.isfinite(m.since) and not self._shadow}
        stormy = controller.limits.calm_for < STORM_HOLD_SECONDS
        essence = (
            controller.set_points,
            controller.override_ends,
            stormy,
            alarms,
            [motor.since for motor in motors.values()],
        )
        if not regardless and now < self._due and essence == self._essence:
            return
        self._due, self._essence = now + SAVE_SECONDS, essence
        saved = _Saved(
            time=self._clock.now(),
            integrals={name: pid.integral for name, pid in controller.loops.pids.items()},
            set_points=controller.set_points,
            override=override,
            calm_seconds=controller.limits.calm_for,
            fallback=controller.fallback,
            motors={
                n: _Motor(level=m.level, seconds_since=now - m.since, run_seconds=m.run_seconds)
                for n, m in motors.items()
            },
            alarms=alarms,
        )
        try:
            with replacing_text(self._path) as file:
                file.write(saved.model_dump_json())
            self._trouble.report(None)
        except UserError as error:
            self._trouble.report(f"{error}; controlling on without it")

    def restore(self, equipment: Equipment) -> None:
        if (saved := self._read()) is None:
            return
        now, controller = self._clock.monotonic(), self._controller
        away = self._clock.now() - saved.time
        # Just after a boot, an unset clock makes a long power cut look short.
        if away < 0 or (now < SHORT_RESTART_SECONDS and not self._clock.is_trusted()):
            away = math.inf
        try:
            controller.set(saved.set_points)
        except ValueError as error:
            log.warning("dropping the set points that came over MQTT: %s", error)
        controller.overrule(saved.override.model_copy(update={"minutes": max(saved.override.minutes - away / 60, 0)}))
        self._alarms.standing |= {name: Standing(now, -math.inf, seen) for name, seen in saved.alarms.items()}
        controller.limits.calm_for = min(saved.calm_seconds + max(away - SAVE_SECONDS, 0), STORM_HOLD_SECONDS)
        controller.fallback = saved.fallback
        controller.fallback.blind_seconds += min(away, max(self._clock.now() - saved.time, SHORT_RESTART_SECONDS))
        for name, pid in controller.loops.pids.items():
            pid.integral = saved.integrals.get(name, 0) if away < SHORT_RESTART_SECONDS else 0
        for name in saved.motors.keys() & equipment.motors.keys():
            motor = saved.motors[name]
            if away < LEASE_SECONDS + SAVE_SECONDS:  # after that, the devices have gone their own way
                equipment.motors[name] = Motor(motor.level, now - away - motor.seconds_since)
            equipment.motors[name].run_seconds = motor.run_seconds

    def _read(self) -> _Saved | None:
        with suppress(OSError):
            try:
                return _Saved.model_validate_json(self._path.read_bytes())
            except ValidationError:
                log.warning(
                    "%s is damaged or from a newer release; it is kept as %s", self._path, set_aside(self._path)
                )
        return None
