"""Teaches a new house model from the stored history, a little at a time."""

import itertools
from collections.abc import Iterable

from greenhouse_edge.climate.kinds import KINDS, Levels
from greenhouse_edge.climate.variables import Values
from greenhouse_edge.config import Config
from greenhouse_edge.control.schedule import Schedule
from greenhouse_edge.house.model import HouseModel, Work
from greenhouse_edge.planning.equipment import EquipmentLog
from greenhouse_edge.planning.warmth import Warmth
from greenhouse_edge.system.clock import utc

# Most histories do not say what the equipment did. So far inside the band, any controller would have left it off.
IDLE_WITHIN_CELSIUS = 3.0


class Apprentice:
    """A house model that is still going through the past."""

    def __init__(self, config: Config, samples: Iterable[tuple[int, Values]]) -> None:
        self.model = HouseModel(config)
        self.warmth = Warmth()
        self._equipment = EquipmentLog(config)
        self._schedule = Schedule(config.site, config.control)
        self._samples = iter(samples)
        self._levels: Levels = {}

    def study(self, count: int) -> bool:
        """Go through so many more samples. False once there are none left."""
        batch = list(itertools.islice(self._samples, count))
        for time, values in batch:
            self.model.update(time, values, self._work(time, values))
            if "t_in" in values:
                self.warmth.past.note(time, values["t_in"])
        if len(batch) < count:
            self.model.leave_the_past()
        return len(batch) == count

    def _work(self, time: int, values: Values) -> Work:
        before, self._levels = self._levels, self._equipment.levels_in(values)
        levels = {output: (level + before.get(output, level)) / 2 for output, level in self._levels.items()}
        if "t_in" not in values:
            return Work(levels, is_known=False)
        t_in = values["t_in"]
        goal = self._schedule.goal(utc(time), t_in)

        def was_idle(effect: str) -> bool:
            if effect in ("heats", "insulates"):
                return t_in >= max(goal.heat_below, goal.average or goal.heat_below) + IDLE_WITHIN_CELSIUS
            return t_in <= goal.temperature - IDLE_WITHIN_CELSIUS

        unlogged = [output for output in self.model.outputs if output not in levels]
        return Work(levels, is_known=all(was_idle(KINDS[output].effect) for output in unlogged))
