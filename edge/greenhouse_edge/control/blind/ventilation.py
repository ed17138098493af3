"""How much to ventilate without an inside temperature.

Full extraction would freeze a winter crop, and none would cook a summer one. So the house is ventilated only as far
as some evidence asks for it: the weather, what it needed a moment ago, or what it needed under such a sun on recent
days. Whatever they ask, it is not ventilated so far that the outside air would chill it.
"""

from statistics import median, median_low
from typing import NamedTuple

from greenhouse_edge.climate.numbers import DAY, HOUR, clamp, ramp
from greenhouse_edge.config import Config
from greenhouse_edge.control.blind.evidence import Evidence, Sighting, is_as_bright, usual_under_this_sun
from greenhouse_edge.control.situation import DARK_W_M2, Situation, Weather

# A shut house stands above the outside air by the heat in its soil, and by the sun.
# Full ventilation cuts that to a fifth.
STORED_HEAT_CELSIUS = 3.0
USUAL_CELSIUS_PER_W_M2 = 0.04
FULL_VENTILATION_FACTOR = 4.0
CHILL_MARGIN_CELSIUS = 5.0  # above the frost limit, since all this is an estimate

STRONG_SUN_W_M2 = 300
LEAST_NEED = 0.05  # less than this is no reason to let the weather in
GREAT_NEED = 0.5  # a house that needs this much would pass the heat limit if it were shut
# Without a solar sensor, the sky may be clear or black. The colder it is outside, the less we dare count on the sun.
SUN_COUNTS_FULLY_FROM_CELSIUS = 12.0
LAST_READING_COUNTS_SECONDS = 2 * HOUR
HANDOVER_SECONDS = HOUR / 2
HEAT_WITHOUT_SUN_LASTS_SECONDS = HOUR / 2
BRIGHTER_AT_MOST = 2.0  # the last need is not scaled up further than this
# An evening needs more than a morning with the same sun. So this very hour has a say, and so have those around it.
TIMES_OF_DAY_SECONDS = (HOUR / 2, 4 * HOUR)
AS_WARM_CELSIUS = 3.0
SPARE_NEED = 0.15  # for what differs between two days that look alike
COLDER_THAN_THEN_CELSIUS = 4.0  # from here on, a past day says nothing about this one
# With only a solar sensor: no house stays cool under more sun than this, and 1000 W/m² call for half its fans.
SUN_ALONE_FROM_W_M2 = 400
SUN_ALONE_SPAN_W_M2 = 1200


class Estimate(NamedTuple):
    need: float
    """From 0 to 1."""
    basis: str
    most: float | None
    """The most ventilation that would not chill the house; None while the outside temperature is not known."""
    t_out: float | None
    shut_rise: float
    """How far the shut house would stand above the outside air."""

    def t_in_at(self, ventilation: float) -> float | None:
        return None if self.t_out is None else self.t_out + self.shut_rise / (1 + FULL_VENTILATION_FACTOR * ventilation)


def estimate_ventilation(evidence: Evidence, situation: Situation, config: Config) -> Estimate:
    now, t_out, settings = situation.weather, situation.outside, config.control
    needs = {"what it needed before the sensor was lost": _as_before(evidence, now)}
    habit = _as_on_recent_days(evidence, now, t_out)
    if habit is not None:
        needs["what it needed on recent days"] = habit
    elif t_out is None and now.radiation is not None:
        needs["the sun"] = clamp((now.radiation - SUN_ALONE_FROM_W_M2) / SUN_ALONE_SPAN_W_M2)

    shut_rise, most = 0.0, None
    if t_out is not None:
        sun = now.sun * _faith_in_the_sun(evidence, now, t_out)
        own_rise, largest_need = _as_this_house_warms(evidence, now, sun)
        shut_rise = max(_usual_rise(sun), own_rise)
        if now.t_out is not None or not now.is_dark:  # an old afternoon's warmth is no reason to air a night
            room = max(situation.goal.temperature - t_out, 1)
            own_need = min(_ventilation_for(own_rise, room), largest_need)
            usual_need = min(_ventilation_for(_usual_rise(sun), room), _most_on_a_day_like_this(evidence, now, t_out))
            needs["the weather"] = max(usual_need, own_need)
        # Above freezing, a habit may count on the sun that it was formed under.
        rise_counted_on = shut_rise if now.radiation is not None or t_out <= 0 else _rise_if_clear(evidence, now)
        chilly_below = max(settings.frost_limit + CHILL_MARGIN_CELSIUS, situation.goal.given_heat_below or 0)
        most = _ventilation_for(rise_counted_on, chilly_below - t_out)

    basis = max(needs, key=needs.__getitem__)
    need = _handed_over(needs[basis], evidence, now)
    if settings.fallback_extractors is not None:
        need, basis = settings.fallback_extractors, "fallback_extractors"
    need = min(need, 1 if most is None else most)
    if need < LEAST_NEED:
        need, basis = 0.0, "the weather, which calls for no ventilation"
    return Estimate(need, basis, most, t_out, shut_rise)


def _usual_rise(sun: float) -> float:
    return STORED_HEAT_CELSIUS + USUAL_CELSIUS_PER_W_M2 * sun


def _ventilation_for(shut_rise: float, room: float) -> float:
    """What it takes to bring the house down to `room` °C above the outside air."""
    return clamp((shut_rise / room - 1) / FULL_VENTILATION_FACTOR) if room > 0 else 1.0


def _as_before(evidence: Evidence, now: Weather) -> float:
    """The last need. It follows the sun for the rest of that day, and fades if it was not the sun's doing."""
    last = evidence.last
    if last is None or evidence.sun_has_set_since_last(now):
        return 0.0
    sun_then = last.sun_like(now)
    if sun_then <= DARK_W_M2:
        return last.need * ramp(evidence.age_of_last(now), HEAT_WITHOUT_SUN_LASTS_SECONDS, 0)
    return clamp(last.need * min(now.sun / sun_then, BRIGHTER_AT_MOST))


def _handed_over(need: float, evidence: Evidence, now: Weather) -> float:
    """At first, the last reading says more than an estimate that asks for more."""
    last = evidence.last
    if last is None or need <= last.need:
        return need
    return last.need + (need - last.need) * ramp(evidence.age_of_last(now), 0, HANDOVER_SECONDS)


def _as_on_recent_days(evidence: Evidence, now: Weather, t_out: float | None) -> float | None:
    """None if no hour was like this one."""

    def was_much_warmer(hour: Sighting) -> bool:
        then = hour.weather.t_out
        return t_out is not None and then is not None and then > t_out + COLDER_THAN_THEN_CELSIUS

    comparable = [hour for hour in evidence.hours if not was_much_warmer(hour)]
    habits = []
    for within_seconds in TIMES_OF_DAY_SECONDS:
        hours = [hour for hour in comparable if hour.seconds_apart_in_the_day(now) <= within_seconds]
        if similar := usual_under_this_sun(hours, now):
            need = median_low(hour.need for hour in similar)
            if need or is_as_bright(max(hour.sun_like(now) for hour in similar), now.sun):  # a dull hour proves no rest
                habits.append(need)
    return max(habits, default=None)


def _most_on_a_day_like_this(evidence: Evidence, now: Weather, t_out: float) -> float:
    """A house that did with little on an earlier day, in as much sun and warmth, is not cooled like an unknown one."""
    needs = [
        hour.need
        for hour in evidence.hours
        if now.time - hour.weather.time > DAY / 2
        and hour.weather.t_out is not None
        and hour.weather.t_out >= t_out - AS_WARM_CELSIUS
        and is_as_bright(hour.sun_like(now), now.sun)
    ]
    return max(needs) + SPARE_NEED if needs else 1.0


def _faith_in_the_sun(evidence: Evidence, now: Weather, t_out: float) -> float:
    if now.radiation is not None:
        return 1.0
    freshness = ramp(evidence.age_of_last(now), LAST_READING_COUNTS_SECONDS, 0)
    shown_by_the_house = evidence.last.need * freshness if evidence.last else 0
    return max(ramp(t_out, 0, SUN_COUNTS_FULLY_FROM_CELSIUS), shown_by_the_house)


def _as_this_house_warms(evidence: Evidence, now: Weather, sun: float) -> tuple[float, float]:
    """Its shut rise under this sun, going by the sunny times when it was being cooled; and its largest need then."""
    gains, largest_need = [], 0.0
    for then in (*evidence.hours, *filter(None, [evidence.last])):
        if then.need >= LEAST_NEED and then.weather.t_out is not None and then.sun_like(now) >= STRONG_SUN_W_M2:
            shut_rise = (then.t_in - then.weather.t_out) * (1 + FULL_VENTILATION_FACTOR * then.need)
            gains.append(shut_rise / then.sun_like(now))
            largest_need = max(largest_need, then.need)
    return (median(gains) * sun if gains else 0.0), largest_need


def _rise_if_clear(evidence: Evidence, now: Weather) -> float:
    own_rise, _ = _as_this_house_warms(evidence, now, now.clear_sky)
    return max(own_rise, _usual_rise(now.clear_sky))
