"""Says in a grower's words what a plan is doing, and for which of their bounds."""

from collections.abc import Iterator, Sequence

import numpy as np

from greenhouse_edge.climate.kinds import KINDS, Effect, Output
from greenhouse_edge.climate.numbers import HOUR, MINUTE
from greenhouse_edge.planning.costs import Bounds
from greenhouse_edge.planning.search import Found
from greenhouse_edge.planning.steps import Steps

DOING: dict[Effect, str] = {
    "extracts": "running the fans",
    "opens": "airing",
    "admits": "airing",
    "heats": "heating",
    "evaporates": "cooling with water",
    "shades": "drawing the shade",
    "insulates": "keeping the screen drawn",
}
PROBING = "moving the temperature a little, to check that the sensor has not frozen"
LOOKED_AT_SECONDS = 20 * MINUTE  # what runs now is for the bounds that are near within this time
ANNOUNCED_SECONDS = HOUR  # later starts too often come to nothing
PERCENT_PER_CELSIUS = 4  # so near a humidity bound is as near as one degree to a temperature bound
NEAR_CELSIUS = 1.5
FAR_CELSIUS = 4.0
NOTICEABLE_LEVEL = 0.03


def reason_for(found: Found, outputs: Sequence[Output], steps: Steps, bounds: Bounds, average: float | None) -> str:
    soon = steps.starts < LOOKED_AT_SECONDS
    to_floor = (found.t_in - bounds.coldest.ravel())[soon].min()
    to_ceiling = (bounds.warmest.ravel() - found.t_in)[soon].min()
    to_humid = (bounds.most_humid.ravel() - found.h_in)[soon].min() / PERCENT_PER_CELSIUS
    against_cold = f"to stay above {bounds.coldest[soon].max():.0f} °C"
    against_heat = f"to stay under {bounds.warmest[soon].min():.0f} °C"
    if (found.t_in - bounds.warmest.ravel())[soon].min() > 0:
        against_heat = f"to come as near {bounds.warmest[soon].min():.0f} °C as is worth it in this weather"
    against_damp = f"to keep the humidity under {bounds.most_humid[soon].min():.0f} %"

    def purpose(effect: Effect) -> str:
        if effect == "insulates" or (effect == "shades" and to_ceiling > FAR_CELSIUS):
            return "to save heat"
        if effect == "heats" and average is not None and to_floor > NEAR_CELSIUS:
            return f"for the three-day average of {average:g} °C"
        if effect == "heats":
            return against_damp if to_floor > max(NEAR_CELSIUS, to_humid) else against_cold
        dries = effect not in ("evaporates", "shades")
        return against_damp if dries and to_ceiling > max(NEAR_CELSIUS, to_humid) else against_heat

    effects = [KINDS[output].effect for output in outputs]
    by_purpose: dict[str, dict[str, None]] = {}
    for effect, level in zip(effects, found.plan[:, 0], strict=True):
        if level:
            by_purpose.setdefault(purpose(effect), {})[DOING[effect]] = None
    now = [f"{' and '.join(doings)} {why}" for why, doings in by_purpose.items()]
    if not now:
        is_too_humid = found.h_in[0] > bounds.most_humid[0].item()
        now = ["it is humid, but drying would cost too much just now" if is_too_humid else "nothing needs to run"]
    return "; ".join([*now, *_next_start(found, effects, steps)])


def _next_start(found: Found, effects: Sequence[Effect], steps: Steps) -> Iterator[str]:
    starts = (found.plan >= NOTICEABLE_LEVEL) & (found.plan[:, :1] == 0) & (steps.starts < ANNOUNCED_SECONDS)
    if starts.any():
        step, place = np.argwhere(starts.T)[0].tolist()
        minutes = max(5 * round(steps.starts[step] / MINUTE / 5), 5)
        yield f"next, probably {DOING[effects[place]]} in about {minutes} minutes"
