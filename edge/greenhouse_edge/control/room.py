"""How far a plan may take each output. The planner is told, so that it plans for nothing that would be refused."""

from greenhouse_edge.climate.kinds import KINDS, Output, at_rest
from greenhouse_edge.config import Config
from greenhouse_edge.control.exposure import Exposure
from greenhouse_edge.control.feedback.drying import drying_floor, first_stage
from greenhouse_edge.control.feedback.evaporation import FOG_LEAST_SUN_W_M2, PAD_LEAST_OUTSIDE_CELSIUS
from greenhouse_edge.control.feedback.shading import USELESS_BELOW_W_M2
from greenhouse_edge.control.interlocks import Interlocks, Permitted, Wishes
from greenhouse_edge.control.situation import Situation
from greenhouse_edge.control.supervisor import IMMEDIATE
from greenhouse_edge.messages import Room

COOLING_WITHIN_CELSIUS = 2.0  # of the cooling target; further below it, ventilation can only be for drying


def most_for_a_plan(output: Output, config: Config, now: Situation, exposure: Exposure) -> float:
    """What is bad for a crop, whatever a cost may say. Feedback keeps to the same."""
    effect, sun = KINDS[output].effect, now.weather.sun
    if effect in ("extracts", "opens", "admits") and not _may_ventilate(config, now):
        return 0.0
    if effect == "extracts":
        return max(exposure.most_fans, first_stage(config))
    if effect in ("opens", "admits"):
        return exposure.widest(output)
    if output == "fog":
        return float(sun >= FOG_LEAST_SUN_W_M2)
    if output == "pad":
        return float(now.outside is None or now.outside >= PAD_LEAST_OUTSIDE_CELSIUS)
    if effect == "shades":  # in a heated house, it also keeps some warmth in
        return float(sun >= USELESS_BELOW_W_M2 or bool(config.heaters))
    return 1.0


def is_warmer_outside(now: Situation, t_in: float) -> bool:
    """Under a clear sky, a shut house cools below the air around it. Then ventilation warms it."""
    return now.weather.t_out is not None and now.weather.t_out > t_in


def _may_ventilate(config: Config, now: Situation) -> bool:
    plan = now.inputs.latest_plan
    t_in = plan.t_in if now.t_in is None and plan else now.t_in
    if t_in is None or t_in >= now.goal.temperature - COOLING_WITHIN_CELSIUS:
        return True
    is_freezing = now.outside is not None and now.outside <= 0
    would_chill = t_in < drying_floor(config.control, now.goal) and not is_warmer_outside(now, t_in)
    can_spare_the_warmth = bool(config.heaters) or not (is_freezing or would_chill)
    return bool(config.control.drying_limit) and can_spare_the_warmth


def room_for_a_plan(
    config: Config, wishes: Wishes, permitted: Permitted, now: Situation, exposure: Exposure, least_shade: float
) -> dict[Output, Room]:
    """Only for the outputs that are confined."""
    room = {}
    for output in now.orders:
        kind = KINDS[output]
        least = least_shade if kind.effect == "shades" else 0
        most = most_for_a_plan(output, config, now, exposure)
        if wishes.rules[output] in IMMEDIATE:
            least = most = kind.working(permitted.levels[output])
        elif most and kind.effect in ("extracts", "evaporates"):
            # The interlocks are asked for all of it, with the fans that a pad needs.
            asked = at_rest() | {output: 1.0, "extractors": 1.0}
            trial = Wishes(asked, dict.fromkeys(asked, "plan"), is_purging=False, is_too_hot=wishes.is_too_hot)
            most = min(most, Interlocks(config, trial, now.orders, now, exposure).apply().levels[output])
        if least > 0 or most < 1:
            room[output] = Room(least=round(least, 3), most=round(most, 3))
    return room
