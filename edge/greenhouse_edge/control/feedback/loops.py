"""Joins the loops into one proposal."""

from collections.abc import Collection, Mapping

from greenhouse_edge.climate.kinds import KINDS, Levels, Output, at_rest, with_effect
from greenhouse_edge.climate.numbers import MINUTE, smoothed
from greenhouse_edge.config import Config
from greenhouse_edge.control.airflow import Airflow
from greenhouse_edge.control.feedback.average import Average
from greenhouse_edge.control.feedback.cooling import Cooling, CoolingNeed
from greenhouse_edge.control.feedback.drying import Drying
from greenhouse_edge.control.feedback.evaporation import Evaporation
from greenhouse_edge.control.feedback.heating import Heating
from greenhouse_edge.control.feedback.purging import HouseNow
from greenhouse_edge.control.feedback.screening import Screening
from greenhouse_edge.control.feedback.shading import Shading
from greenhouse_edge.control.situation import Situation
from greenhouse_edge.control.supervisor import Proposal
from greenhouse_edge.messages import Terms

HEATING_FROM_NEED = 0.02  # less than this starts no heater, and so is no reason to keep the house shut
# The air that a purge lets in has to be warmed, unless the house has this much in hand.
PURGE_HEAT = 0.5
PURGE_HEAT_WITHIN_CELSIUS = 3.0
TRACKED = {"cooling": "extracts", "airing": "opens", "shading": "shades", "heating": "heats"}
TRACKING_SECONDS = 10 * MINUTE  # longer than a relay's cycle


class Loops:
    def __init__(self, config: Config, airflow: Airflow) -> None:
        self._airflow = airflow
        self._has_heater = bool(config.heaters)
        self._has_openings = any(output in config.fitted for output in with_effect("opens"))
        self._cooling = Cooling(config.control)
        self._drying = Drying(config)
        self._evaporation = Evaporation()
        self._heating = Heating(config)
        self._shading = Shading(config)
        self._screening = Screening()
        self._pids = {
            "cooling": self._cooling.fan_pid,
            "shading": self._shading.pid,
            "airing": self._cooling.airing_pid,
            "drying": self._drying.pid,
            "heating": self._heating.pid,
        }
        self._tracked: dict[str, float] = {}
        self.ventilation_need = 0.0
        """What the temperature alone called for in the last proposal."""
        self.least_shade = 0.0
        """What `shade_above` called for."""
        self.is_purging = False

    @property
    def terms(self) -> dict[str, Terms]:
        return {name: pid.terms for name, pid in self._pids.items() if pid.terms}

    def saved(self) -> tuple[dict[str, float], dict[int, float]]:
        """The integrals, and the hourly temperatures behind the average."""
        return {name: pid.integral for name, pid in self._pids.items()}, self._heating.average.hours

    def restore(self, integrals: Mapping[str, float], hourly_t_in: dict[int, float]) -> None:
        self._heating.average = Average(hourly_t_in)
        for name, pid in self._pids.items():
            pid.integral = integrals.get(name, 0)

    def by_the_weather(self, now: Situation, set_point: float, is_cooling: bool) -> Levels:
        """The levels that need no inside sensor. The fallback uses them too."""
        self.least_shade = self._shading.against_light(now)
        return {"curtain": self.least_shade, "screen": self._screening.level(now, set_point, is_cooling)}

    def under_average(self, now: Situation) -> float:
        """In °C."""
        return 0.0 if now.goal.average is None else self._heating.average.shortfall(now.weather.time, now.goal.average)

    def track(self, levels: Levels, seconds: float) -> None:
        """While the plan steers, each integral follows what it does, so that feedback can take over where it is."""
        working = {output: KINDS[output].working(level) for output, level in levels.items()}
        if not levels:
            self._tracked = {}
        for name, effect in TRACKED.items():
            if steered := [level for output, level in working.items() if KINDS[output].effect == effect]:
                pid = self._pids[name]
                before = self._tracked.get(name, pid.integral)
                self._tracked[name] = smoothed(before, max(steered), seconds, TRACKING_SECONDS)
                pid.integral = self._tracked[name]

    def lose_track(self) -> None:
        self.is_purging = False
        for pid in self._pids.values():
            pid.lose_track()

    def propose(self, now: Situation, t_in: float, overruled: Collection[Output]) -> Proposal:
        """The integral behind an `overruled` output stands still."""
        goal = now.goal
        fans_overruled = "extractors" in overruled
        openings_overruled = any(output in overruled for output in with_effect("opens"))
        cooling = self._cooling.need(now, t_in, fans_overruled, openings_overruled)
        is_cooling = cooling.fans > 0 or (self._has_openings and cooling.opening > 0)
        reason = f"cooling to stay under {goal.temperature:.1f} °C" if is_cooling else "no cooling is needed"

        self._heating.average.note(now.weather.time, t_in)
        set_point = self._heating.set_point(now)
        heating = self._heating.need(now, t_in, set_point, "heating" in overruled) if self._has_heater else 0.0
        if heating < HEATING_FROM_NEED or t_in > (set_point + goal.temperature) / 2:
            heating = 0.0
        else:
            cooling = CoolingNeed()
            reason = f"heating to stay above {set_point:.1f} °C"
            if goal.average is not None and set_point > goal.heat_below:
                reason += f", for the three-day average of {goal.average:g} °C"

        drying = self._drying.need(now, HouseNow(t_in, heating, self._airflow.widest(now) > 0), fans_overruled)
        if drying.level > cooling.fans:
            doing = "purging moist air" if drying.is_purge else "drying the air"
            reason = f"{doing} to keep the humidity under {goal.humidity:.0f} %"
        elif drying.is_too_cold:
            reason += "; letting the moist air out would chill the crop"
        self.is_purging = drying.is_purge and cooling == CoolingNeed()
        if self.is_purging and self._has_heater and t_in < set_point + PURGE_HEAT_WITHIN_CELSIUS:
            heating = max(heating, PURGE_HEAT)

        opening = cooling.opening if self._has_openings and t_in > goal.temperature else 0
        self.ventilation_need = max(cooling.fans, opening)
        levels = at_rest() | self._airflow.levels(now, cooling, overruled, drying)
        levels |= self.by_the_weather(now, set_point, is_cooling=cooling.fans > 0 and t_in > goal.temperature)
        # Sun dries the air too, so a humid house is shaded less against heat.
        shade = self._shading.against_heat(now, t_in, "curtain" in overruled) * (1 - drying.level)
        levels |= {
            "heating": heating,
            "curtain": max(levels["curtain"], shade),
            "pad": self._evaporation.pad(now, t_in, cooling.fans),
            "fog": self._evaporation.fog(now, t_in),
        }
        return Proposal("feedback", levels, reason)
