"""Readings and the controller's messages in; a plan out, once a minute."""

from collections import deque
from statistics import median
from typing import Literal

import numpy as np

from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.kinds import Output
from greenhouse_edge.climate.numbers import HOUR, MINUTE, clamp
from greenhouse_edge.climate.variables import HORIZON_MINUTES, STEP_SECONDS, TARGETS
from greenhouse_edge.config import Config
from greenhouse_edge.house.model import HouseModel
from greenhouse_edge.house.saved import SavedModel
from greenhouse_edge.messages import Actuators, Decision, FrozenModel, Message, Plan, Reading, Room
from greenhouse_edge.planning.authority import Authority
from greenhouse_edge.planning.bounds import Caution
from greenhouse_edge.planning.chooser import Chooser, Chosen
from greenhouse_edge.planning.equipment import EquipmentLog
from greenhouse_edge.planning.message import described
from greenhouse_edge.planning.steps import steps_from
from greenhouse_edge.planning.warmth import Warmth
from greenhouse_edge.system.clock import utc
from greenhouse_edge.system.errors import FaultLog

GAPS_REMEMBERED = 5  # their median gives the length of the first steps, so that one missed poll changes nothing
SPARE_SECONDS = 90  # a plan outlasts the time for the next by this much
BLIND_CAUTION_CELSIUS = 0.5  # and the model's own doubt on top


class SavedPlanner(FrozenModel):
    """house.json"""

    version: Literal[1] = 1
    model: SavedModel
    hourly_t_in: dict[int, float]
    warmth_bias: float


class Planner:
    """Keeps the house model up with the readings, and plans while its record allows."""

    def __init__(self, config: Config, saved: SavedPlanner | None = None) -> None:
        self._config = config
        self.model = HouseModel(config)
        self.equipment = EquipmentLog(config)
        self._chooser = Chooser(config, self.model.outputs)
        self._authority = Authority()
        self._decision: Decision | None = None
        self._fault_log = FaultLog("planner")
        self._doubted_weather: set[str] = set()
        self._last_time = 0.0
        self._gaps = deque([float(config.site.poll_seconds)], GAPS_REMEMBERED)
        self._chosen: Chosen | None = None
        if saved:
            self.model.restore(saved.model)
            self._chooser.warmth = Warmth(saved.hourly_t_in, saved.warmth_bias)

    def saved(self) -> SavedPlanner:
        warmth = self._chooser.warmth
        return SavedPlanner(model=self.model.saved(), hourly_t_in=warmth.past.hours, warmth_bias=warmth.bias)

    def hear(self, message: Message) -> None:
        if isinstance(message, Actuators):
            self.equipment.hear(message)
        elif isinstance(message, Decision):
            self._decision = message
            self._chooser.bounds.follow(message.changes)

    def plan(self, reading: Reading) -> Plan | None:
        """None if there has already been a reading in this minute. It never raises: feedback can do without it."""
        if reading.time.timestamp() // MINUTE == self._last_time // MINUTE:
            return None
        try:
            return self._plan(reading)
        except Exception as error:
            self._fault_log.report(f"it failed with {error!r}, and starts to learn the house afresh")
            self._start_afresh()
            time, findings = reading.time, self.model.trials.findings
            return Plan(issued_at=time, valid_until=time, reason="the planner has failed", findings=findings)

    def _start_afresh(self) -> None:
        """The faults that it has exposed are still there, and so their alarms stay."""
        failed, self.model = self.model, HouseModel(self._config)
        self.model.frozen_watch = failed.frozen_watch
        self.model.trials.suspicions = failed.trials.suspicions
        self._chooser = Chooser(self._config, self.model.outputs)
        self._chosen = None

    def _plan(self, reading: Reading) -> Plan:
        model, time = self.model, reading.time.timestamp()
        is_new_mark = time // STEP_SECONDS != self._last_time // STEP_SECONDS
        if self._last_time:
            self._gaps.append(time - self._last_time)
        self._last_time = time
        values = reading.live_values
        model.update(time, values, self.equipment.work_until(time, values), reading.from_second_sensor)
        self._excuse_for_wrong_weather(reading)
        if is_new_mark:
            self._chooser.misses.learn(model.record.misses)
        is_steering = self._chosen is not None  # then the model's temperature is good enough, even without a reading
        if model.is_following and (reading.t_in is not None or is_steering):
            self._chooser.warmth.past.note(time, model.belief.state.t_in)

        step_seconds = MINUTE * round(clamp(median(self._gaps), MINUTE, STEP_SECONDS) / MINUTE)
        about_the_model = {
            "issued_at": reading.time,
            "valid_until": utc(time + step_seconds + SPARE_SECONDS),
            "learned_hours": round(model.learned_seconds / HOUR, 1),
            "record": model.record.report(),
            "findings": model.trials.findings,
        }
        self._chosen = None
        # It must be ready before the controller gives the sensor up.
        is_blind = reading.t_in is None and time - model.heard_at >= self._config.stale_seconds / 3
        if why_not := self._why_not(reading, is_blind):
            self._chooser.forget()
            return Plan.model_validate(about_the_model | {"reason": why_not})
        caution = Caution(BLIND_CAUTION_CELSIUS + model.doubt_celsius) if is_blind else self._probe(time, reading.t_in)
        steps = steps_from(time, step_seconds)
        self._chosen = self._chooser.choose(model, self.equipment, self._room(time), steps, caution)
        return Plan.model_validate(
            about_the_model | described(self._chosen, self._planned_outputs(), self._config) | {"blind": is_blind}
        )

    def expected_changes(self, reading: Reading) -> Array | None:
        """[horizon, target]: how the plan will move the sensor. None unless the controller is following it."""
        is_followed = self._decision and self._decision.mode == "plan" and not self._decision.shadow
        if not (self._chosen and is_followed and reading.t_in is not None and reading.h_in is not None):
            return None
        edges, horizons = self._chosen.steps.edges - self._chosen.steps.edges[0], np.multiply(HORIZON_MINUTES, MINUTE)
        expected = np.column_stack([np.interp(horizons, edges, of_target) for of_target in self._chosen.sensed.T])
        changes: Array = expected - [getattr(reading, name) for name in TARGETS]
        return changes

    def take_forecast(self, mark: int, by_network: Array, by_plan: Array) -> None:
        self._chooser.misses.expect(mark, by_network, by_plan)

    def take_over(self, model: HouseModel, warmth: Warmth) -> None:
        """From what has been learned on a stored history."""
        self.model = model
        self._chooser.warmth = warmth

    def _excuse_for_wrong_weather(self, reading: Reading) -> None:
        """Once, when a weather sensor is found out: what was suspected meanwhile may have been its doing."""
        doubted: set[str] = {
            name for name in ("t_out", "radiation") if name in reading.faults and reading.faults[name].looks_back
        }
        for name in doubted - self._doubted_weather:
            self.model.trials.withdraw_since(reading.faults[name].since.timestamp())
        self._doubted_weather = doubted

    def _why_not(self, reading: Reading, is_blind: bool) -> str | None:
        if not self._config.control.plan:
            return "planning is turned off in the config"
        why_not = self._authority.why_not(self.model, is_blind)
        unknown = self.equipment.unknown_devices(reading.time.timestamp(), reading.live_values)
        if len(unknown) == len(self._config.devices):
            return "it cannot learn or plan until it hears what the equipment is doing"
        if unknown:
            return f"it cannot learn or plan until it hears from {', '.join(unknown)}"
        if why_not:
            return why_not
        return None if self._planned_outputs() else "none of the equipment has run yet"

    def _probe(self, time: float, t_in: float | None) -> Caution:
        """Upwards if there is a heater and room for it, and else downwards."""
        move = self.model.frozen_watch.probe(time, t_in, self.model.record)
        if move is None or t_in is None:
            return Caution()
        if self._config.heaters and t_in + move < self._chooser.bounds.goal(int(time), t_in).temperature:
            return Caution(warmer_than=t_in + move)
        return Caution(colder_than=t_in - move)

    def _planned_outputs(self) -> list[Output]:
        """Feedback keeps an output until the model has seen what it does."""
        return [output for output in self.model.outputs if self.model.has_tried(output)]

    def _room(self, time: float) -> dict[Output, Room]:
        decision = self._decision
        return decision.room if decision and time <= decision.valid_until.timestamp() else {}
