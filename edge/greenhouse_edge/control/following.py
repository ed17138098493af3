"""Follows the plan, and corrects it where the house does not do as it expects.

Two PID loops act on the difference between the reading and what the plan expected. An expectation outside the
grower's band counts as its edge, so they hold the band whatever the plan believes. Further out, or with a plan that is
late or absurd, plain feedback takes over.
"""

from typing import NamedTuple

from greenhouse_edge.climate.kinds import KINDS, Effect, Levels, Output
from greenhouse_edge.climate.numbers import MINUTE, clamp
from greenhouse_edge.config import Config
from greenhouse_edge.control.blind.fallback import Fallback
from greenhouse_edge.control.exposure import Exposure
from greenhouse_edge.control.feedback.pid import Pid
from greenhouse_edge.control.hold import Hold
from greenhouse_edge.control.inputs import Planned
from greenhouse_edge.control.room import is_warmer_outside, most_for_a_plan
from greenhouse_edge.control.situation import Situation
from greenhouse_edge.control.supervisor import Proposal
from greenhouse_edge.messages import Terms

BAND_CELSIUS, INTEGRAL_MINUTES = 3.0, 20  # brisker than feedback's loops, since these act only on a plan's mistake
SLACK_CELSIUS = 0.5  # a plan is never quite right
LEAST_CORRECTION = 0.25  # less would only unsettle a relay that the plan has timed
ABOVE_OUTSIDE_CELSIUS = 1.0  # nearer to the outside air than this, more ventilation cools next to nothing
LARGEST_LIFT_CELSIUS = 4.0  # the outside sensor may be standing in the sun
LARGEST_INTEGRAL = 0.9  # a plan that needs so much correction for so long is not steering at all
ABSURD_CELSIUS = 3.0  # between the reading and what the plan takes it to be
# Feedback takes over so far outside the band, and hands back once it has held the house nearer for a while.
GIVEN_UP_CELSIUS, REGAINED_CELSIUS = 2.5, 1.0
GIVEN_UP_PERCENT, REGAINED_PERCENT = 12.0, 8.0
GIVEN_UP_UNDER_AVERAGE_CELSIUS = 0.7
NEAR_AN_EDGE_CELSIUS = 1.5  # a correction keeps its full force this far into the band, or it would come and go
# Without the sensor, a plan's next hour may differ from the evidence by this much of the heating or the ventilation.
BLIND_LEEWAY = 0.65
# A house that is aired so hard for so long comes this near to the outside air, or the outside sensor is wrong.
AIRED_FROM, AIRED_SECONDS, AIRED_WITHIN_CELSIUS = 0.2, 15 * MINUTE, 4.0
VENTILATING: tuple[Effect, ...] = ("extracts", "opens", "admits")


class Correction(NamedTuple):
    warming: float
    cooling: float


class Following:
    """Turns the latest plan into a proposal."""

    def __init__(self, config: Config, exposure: Exposure) -> None:
        self._config = config
        self._exposure = exposure
        self._warming = Pid(BAND_CELSIUS, INTEGRAL_MINUTES)
        self._cooling = Pid(BAND_CELSIUS, INTEGRAL_MINUTES)
        self._hold = Hold()
        self._trouble = ""
        self._aired_in_vain_seconds = 0.0

    @property
    def terms(self) -> dict[str, Terms]:
        loops = {"warming the plan": self._warming, "cooling the plan": self._cooling}
        return {name: pid.terms for name, pid in loops.items() if pid.terms}

    def proposal(self, now: Situation, feedback: Proposal, under_average: float) -> Proposal | None:
        """It has a level for each output that the plan steers. None leaves them all to `feedback`."""
        planned, t_in = self._usable_plan(now), now.t_in
        assert t_in is not None
        self._watch_the_airing(now, t_in)
        trouble = planned and self._trouble_with(planned, feedback.levels, now, t_in, under_average)
        self._trouble = trouble or self._trouble
        self._hold.update(now.seconds, bool(trouble))
        if planned is None or self._hold.is_on:
            self.let_go()
            return None

        working = dict(planned.working)
        correction = self._correction(now, t_in, planned.t_in, working)
        reason = planned.reason
        near = now.goal.within_the_band(NEAR_AN_EDGE_CELSIUS)
        if correction.warming:
            air_chills = not is_warmer_outside(now, t_in)
            working = self._warmed(working, correction.warming, t_in < now.goal.heat_below + near, air_chills)
            reason += "; corrected, because the house is colder than planned"
        elif correction.cooling:
            working = self._cooled(working, correction.cooling, t_in > self._ceiling(now) - near, feedback.levels)
            reason += "; corrected, because the house is warmer than planned"
        if "heating" in working and t_in >= now.goal.temperature:
            working["heating"] = 0.0
        return Proposal("plan", self._levels_within_reason(working, now), reason)

    def blind_proposal(self, now: Situation, fallback: Fallback) -> Proposal | None:
        """Nothing can correct a plan without the sensor, so it has to agree roughly with the other evidence."""
        self.let_go()
        planned = self._usable_plan(now)
        if planned is None or not planned.blind or self._config.control.fallback_extractors is not None:
            return None
        ventilation = _greatest(planned.coming_hour, VENTILATING)
        heating = _greatest(planned.coming_hour, ("heats",))
        ventilates = any(KINDS[output].effect in VENTILATING for output in planned.working)
        is_astray = (ventilates and abs(ventilation - fallback.ventilation) > BLIND_LEEWAY) or (
            "heating" in planned.working and abs(heating - fallback.heating) > BLIND_LEEWAY
        )
        self._trouble = "it disagreed with the other evidence" if is_astray else self._trouble
        self._hold.update(now.seconds, is_astray)
        if self._hold.is_on:
            return None
        reason = f"no believable inside temperature; going by the house model: {planned.reason}"
        return Proposal("fallback", self._levels_within_reason(planned.working, now), reason)

    def why_not(self, now: Situation) -> str | None:
        """For the grower, while feedback steers. None if there is no planner at work."""
        plan = now.inputs.latest_plan
        if plan is None or not self._config.control.plan:
            return None
        if not plan.steps:
            return f"there is no plan ({plan.reason})"
        if self._hold.is_on:
            return f"the plan is set aside for a while, because {self._trouble}"
        return "the plan is late" if now.inputs.plan() is None else "the plan does not fit the equipment that answers"

    def let_go(self) -> None:
        for pid in (self._warming, self._cooling):
            pid.integral = 0.0
            pid.lose_track()

    def _levels_within_reason(self, working: Levels, now: Situation) -> Levels:
        return {
            output: KINDS[output].working(min(level, most_for_a_plan(output, self._config, now, self._exposure)))
            for output, level in working.items()
        }

    def _usable_plan(self, now: Situation) -> Planned | None:
        """Feedback knows how to make good a dead device, and the planner does not."""
        planned = now.inputs.plan()
        if not self._config.control.plan or any(ordered.dead_share for ordered in now.orders.values()):
            return None
        return planned if planned and planned.working.keys() <= now.orders.keys() else None

    def _ceiling(self, now: Situation) -> float:
        """Air alone cannot cool a house below the weather. More of it would only undo the crop's own cooling."""
        if now.weather.t_out is None or self._config.coolers:
            return now.goal.temperature
        lift = now.weather.t_out + ABOVE_OUTSIDE_CELSIUS - now.goal.temperature
        return now.goal.temperature + clamp(lift, 0, LARGEST_LIFT_CELSIUS)

    def _watch_the_airing(self, now: Situation, t_in: float) -> None:
        """A plan may air a house that is under its floor, on the outside sensor's word that this will warm it."""
        stays_cold = t_in < now.goal.heat_below and is_warmer_outside(now, t_in + AIRED_WITHIN_CELSIUS)
        ventilation = _greatest({output: order.working for output, order in now.orders.items()}, ("extracts", "opens"))
        if self._hold.is_on or not stays_cold:
            self._aired_in_vain_seconds = 0.0
        elif ventilation >= AIRED_FROM:
            self._aired_in_vain_seconds += now.seconds

    def _trouble_with(
        self, planned: Planned, feedback: Levels, now: Situation, t_in: float, under_average: float
    ) -> str | None:
        """The house is far out, and feedback would do more about it. No plan is blamed for the weather."""

        def more(*effects: Effect) -> float:
            """By how much feedback would work harder at these than the plan, or less hard if it is negative."""
            by_feedback = {output: KINDS[output].working(feedback[output]) for output in planned.working}
            return _greatest(by_feedback, effects) - _greatest(planned.working, effects)

        celsius = REGAINED_CELSIUS if self._hold.is_on else GIVEN_UP_CELSIUS
        percent = REGAINED_PERCENT if self._hold.is_on else GIVEN_UP_PERCENT
        too_humid = 0 if now.h_in is None or now.goal.humidity is None else now.h_in - now.goal.humidity
        if abs(planned.t_in - t_in) > ABSURD_CELSIUS:
            return "it disagreed with the sensor"
        if max(self._warming.integral, self._cooling.integral) > LARGEST_INTEGRAL:
            return "it needed too much correction"
        if self._aired_in_vain_seconds >= AIRED_SECONDS:
            return "the outside air did not warm the house, so the outside sensor may be wrong"
        if t_in > self._ceiling(now) + celsius:
            is_to_blame = max(more(*VENTILATING), more("evaporates"), more("shades"), -more("heats", "insulates")) > 0
            return "the house was far too warm" if is_to_blame else None
        if t_in < now.goal.heat_below - celsius:
            chilling = 0 if is_warmer_outside(now, t_in) else -more(*VENTILATING)
            is_to_blame = max(more("heats"), more("insulates"), chilling) > 0
            return "the house was far too cold" if is_to_blame else None
        if too_humid > percent and max(more(*VENTILATING), -more("evaporates")) > 0:
            return "the house was far too humid"
        if under_average > GIVEN_UP_UNDER_AVERAGE_CELSIUS and more("heats") > 0:
            return "the three-day average had fallen behind"
        return None

    def _correction(self, now: Situation, t_in: float, expected: float, working: Levels) -> Correction:
        """Neither loop winds up against equipment that can do no more."""
        floor, ceiling = now.goal.heat_below, self._ceiling(now)
        coldest = clamp(expected - SLACK_CELSIUS, floor, now.goal.temperature)
        warmest = clamp(expected + SLACK_CELSIUS, floor, ceiling)
        ventilation, heating = _greatest(working, VENTILATING), working.get("heating")
        can_warm = max(ventilation, 0 if heating is None else 1 - heating)
        can_cool = max(1 - working.get("extractors", ventilation), heating or 0)
        # A loop raises its output when its input is high, so the warming one is given the cold.
        warming = self._warming.update(-t_in, -coldest, now.seconds, ceiling=LEAST_CORRECTION + can_warm)
        cooling = self._cooling.update(t_in, warmest, now.seconds, ceiling=LEAST_CORRECTION + can_cool)
        if t_in >= now.goal.temperature:
            self._warming.integral = warming = 0.0
        if t_in <= floor:
            self._cooling.integral = cooling = 0.0
        return Correction(max(warming - LEAST_CORRECTION, 0), max(cooling - LEAST_CORRECTION, 0))

    @staticmethod
    def _warmed(working: Levels, correction: float, is_too_cold: bool, air_chills: bool) -> Levels:
        """Near the band's floor all cooling stops. Ventilation goes on only if it brings in warmer air."""
        warmed = dict(working)
        for output, level in working.items():
            if KINDS[output].effect == "heats" and (level or is_too_cold):
                warmed[output] = clamp(level + correction)
            elif KINDS[output].effect == "evaporates" or (KINDS[output].effect in VENTILATING and air_chills):
                warmed[output] = 0 if is_too_cold else clamp(level - correction)
        return warmed

    def _cooled(self, working: Levels, correction: float, is_too_warm: bool, feedback: Levels) -> Levels:
        """Near its ceiling the heating stops, and what feedback would do for the rest is done too."""
        cooled = dict(working)
        for output, level in working.items():
            effect, by_feedback = KINDS[output].effect, KINDS[output].working(feedback[output])
            if effect == "heats":
                cooled[output] = 0 if is_too_warm else clamp(level - correction)
            elif effect in VENTILATING and (level or (is_too_warm and by_feedback)):
                cooled[output] = clamp(level + correction)
            elif is_too_warm:
                cooled[output] = min(level, by_feedback) if effect == "insulates" else max(level, by_feedback)
        return cooled


def _greatest(working: dict[Output, float], effects: tuple[Effect, ...]) -> float:
    return max((level for output, level in working.items() if KINDS[output].effect in effects), default=0.0)
