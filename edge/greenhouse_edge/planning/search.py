"""Finds a cheap plan by trying changes to the last one. Each minute's search goes on where the one before stopped.

Small changes alone can get stuck, say with the fans warming a cold house. So whole other plans are tried too.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.planning.choices import Choices
from greenhouse_edge.planning.prospects import Prospect

# It makes further rounds only while the first steps still change. Later ones will be searched again before their time.
FURTHER_ROUNDS = 2
IMMINENT_STEPS = 4
CANDIDATES = 256  # up to here, the time goes into calling numpy and not into the arithmetic
OTHER_PLANS = 24
COMBINED_CHANGES = 15
LEAST_GAIN = 1e-6  # less is rounding, and no reason to change
# A change covers a run of steps. Powers of a uniform draw make early and short runs, and small changes, the likelier.
EARLINESS, SHORTNESS, SMALLNESS = 2.0, 2.5, 2.5
LARGEST_NUDGE = 0.4
LEAST_NUDGE = 0.005
TWO_OUTPUTS_SHARE = 0.4  # such as a vent and the heat that makes up for it
# The ways to change a run of steps, and how often each is tried.
WAYS = {"nudged": 0.45, "as before": 0.17, "as after": 0.16, "off or full": 0.12, "near before": 0.10}
_WAY_LIMITS = np.cumsum(list(WAYS.values()))[:-1]


class Found(NamedTuple):
    plan: Array
    """[output, step]"""
    t_in: Array
    water: Array
    h_in: Array


Judge = Callable[[Array], tuple[Array, Prospect]]
"""Gives the cost of each candidate, and its prospect."""


def cheapest(last_plan: Array, choices: Choices, judge: Judge, rounds: int, random: np.random.Generator) -> Found:
    best = last_plan
    further = _other_plans(best, choices, random)
    for done in range(1, rounds + FURTHER_ROUNDS + 1):
        changed = _changed(best, choices, CANDIDATES - 1 - further.shape[-1], random)
        plans = choices.nearest_possible(np.concatenate([best[..., None], further, changed], axis=-1))
        costs, prospect = judge(plans)
        ranking = np.argsort(costs)[: 1 + COMBINED_CHANGES]
        better = ranking[costs[ranking] < costs[0] - LEAST_GAIN]
        winner = better[0] if len(better) else 0
        best = plans[..., winner]
        if done >= rounds and np.array_equal(best[:, :IMMINENT_STEPS], plans[:, :IMMINENT_STEPS, 0]):
            break
        further = _combined(best, plans[..., better[1:]] - plans[..., :1])
    return Found(best, prospect.t_in[:, winner], prospect.water[:, winner], prospect.h_in[:, winner])


def _combined(best: Array, good_changes: Array) -> Array:
    """Changes that helped each by itself may help together."""
    together = np.cumsum(good_changes, axis=-1)
    half_way = together[..., ::2] / 2  # together they may overdo it; every other one is enough to tell
    combined: Array = best[..., None] + np.concatenate([good_changes, together, half_way], axis=-1)
    return combined


def _other_plans(best: Array, choices: Choices, random: np.random.Generator) -> Array:
    """Everything at rest, everything as it is, and steady levels: for all the time, or until the old plan resumes."""
    outputs, steps = best.shape
    draws = random.uniform(-1, 1.2, (outputs, 1, OTHER_PLANS)).astype(np.float32)
    steady = draws.clip(0, 1) ** 2  # off about half of the time, full one time in ten, and else mostly low
    steady[..., 0] = 0
    steady[..., 1] = choices.present[:, None]
    resumes_at = random.integers(choices.steps.exact // 2, steps, OTHER_PLANS)
    resumes_at[: OTHER_PLANS // 2] = steps
    return np.where(np.arange(steps)[:, None] < resumes_at, steady, best[..., None])


def _changed(best: Array, choices: Choices, count: int, random: np.random.Generator) -> Array:
    outputs, steps = best.shape
    plans, candidates = np.repeat(best[..., None], count, axis=-1), np.arange(count)
    first = (random.random(count) ** EARLINESS * steps).astype(int)
    end = np.minimum(first + 1 + (random.random(count) ** SHORTNESS * steps).astype(int), steps)
    in_the_run = (np.arange(steps) >= first[:, None]) & (np.arange(steps) < end[:, None])
    with_both_ends = np.column_stack([choices.present, best, best[:, -1]])

    for is_changed in (np.True_, random.random((count, 1)) < TWO_OUTPUTS_SHARE):
        output = random.integers(outputs, size=count)
        is_up = random.random(count) < 0.5
        least = np.where(first < choices.steps.exact, choices.abilities.stage[output], LEAST_NUDGE)
        nudge = np.maximum(LARGEST_NUDGE * random.random(count) ** SMALLNESS, least) * np.where(is_up, 1, -1)
        before, after = with_both_ends[output, first], with_both_ends[output, end + 1]
        way = np.searchsorted(_WAY_LIMITS, random.random(count))
        levels = {"nudged": nudge, "as before": before, "as after": after, "off or full": is_up}
        levels["near before"] = before + nudge
        level = np.choose(way, [levels[name] for name in WAYS])
        old = plans[output, :, candidates]
        is_relative = (way == list(WAYS).index("nudged"))[:, None]
        plans[output, :, candidates] = np.where(in_the_run & is_changed, level[:, None] + old * is_relative, old)
    return plans
