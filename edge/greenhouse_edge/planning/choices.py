"""What each output can do in the steps of a plan. A plan that asks for no more is followed to the letter.

Arrays of plans are [output, step, candidate], and their levels count from rest.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from greenhouse_edge.actuators.stages import sizes_of, stages_of
from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.kinds import KINDS, NARROWEST, Output, with_effect
from greenhouse_edge.climate.numbers import HOUR
from greenhouse_edge.config import Config
from greenhouse_edge.config.equipment import Device, Moving, Running
from greenhouse_edge.control.interlocks import COOLING, SCREEN_GAP, SCREEN_GAP_SECONDS, WIDEST_WALL_INLET
from greenhouse_edge.messages import Room
from greenhouse_edge.planning.equipment import EquipmentLog
from greenhouse_edge.planning.steps import Steps

VARIABLE_STEP = 0.02  # the least change that a variable device is given
TABLE_PLACES = 200  # a level is looked up to this precision
ROOM_LASTS_SECONDS = HOUR  # nobody knows how long a storm or a shower will last
SAME_LEVEL = 1e-3
GAP_LEVEL = 1 - SCREEN_GAP


def possible_levels(devices: Sequence[Device]) -> list[float]:
    running = [device for device in devices if isinstance(device, Running)]
    if relays := [device for device in running if device.drive == "switch"]:
        totals = [stage.total for stage in stages_of(tuple(sizes_of(relays).values()))]
        return [total / totals[-1] for total in totals]
    if running:
        return [0.0, *np.arange(max(device.least_level for device in running), 1, VARIABLE_STEP), 1.0]
    least_move = max(device.dead_band for device in devices if isinstance(device, Moving))
    if KINDS[devices[0].output].effect == "insulates":
        least_move = max(least_move, SCREEN_GAP)
    return list(np.linspace(0, 1, math.floor(round(1 / least_move, 6)) + 1))


@cache
def _nearest_table(levels: tuple[float, ...]) -> Array:
    distances = abs(np.linspace(0, 1, TABLE_PLACES + 1)[:, None] - levels)
    table: Array = np.array(levels, np.float32)[distances.argmin(axis=1)]
    return table


class Abilities:
    """What never changes about the outputs of a house."""

    def __init__(self, config: Config, outputs: Sequence[Output]) -> None:
        self.outputs = list(outputs)
        self.devices = {output: config.fitted[output] for output in outputs}
        levels = [tuple(possible_levels(self.devices[output])) for output in outputs]
        self.nearest = [_nearest_table(of_one) for of_one in levels]
        self.stage = np.array([1 / (len(of_one) - 1) for of_one in levels], np.float32)
        """The mean distance between two of each output's levels."""
        inlets = [output for output in with_effect("admits") if output in outputs]
        openings = [output for output in with_effect("opens") if output in outputs and not config.control.louvres]
        self.inlet_for_fans = next(iter([*inlets, *openings]), None)

    def of(self, *wanted: Output) -> list[int]:
        return [place for place, output in enumerate(self.outputs) if output in wanted]

    def possible_up_to(self, place: int, most: float) -> float:
        levels = self.nearest[place]
        return float(levels[levels <= most + SAME_LEVEL].max())

    def moving(self, output: Output) -> list[Moving]:
        return [device for device in self.devices[output] if isinstance(device, Moving)]

    def running(self, output: Output) -> list[Running]:
        return [device for device in self.devices[output] if isinstance(device, Running)]

    def is_staged(self, output: Output) -> bool:
        return any(device.drive == "switch" for device in self.devices[output])


class Choices:
    """The abilities, as the devices' minimum times and the controller's rules confine them at one moment."""

    def __init__(
        self, abilities: Abilities, equipment: EquipmentLog, room: Mapping[Output, Room], steps: Steps
    ) -> None:
        self.abilities = abilities
        self.steps = steps
        outputs = abilities.outputs
        self.present = np.array([equipment.level(output) for output in outputs], np.float32)
        self.positions = [equipment.position(output) for output in outputs]
        self._least = np.zeros((len(outputs), len(steps.seconds), 1), np.float32)
        self._most = np.ones_like(self._least)
        self._too_soon: dict[int, Array] = {}
        for place, output in enumerate(outputs):
            self._hold_to_minimum_times(place, equipment)
            if output in room:
                soon = steps.starts < ROOM_LASTS_SECONDS
                least, most = room[output].least, abilities.possible_up_to(place, room[output].most)
                for bound in (self._least[place], self._most[place]):
                    bound[soon] = bound[soon].clip(least, max(least, most))

    def pin(self, output: Output) -> None:
        """For all the steps, at its present level."""
        for place in self.abilities.of(output):
            self._least[place] = self._most[place] = self.present[place]

    def changes(self, plans: Array) -> Array:
        """At the start of each step."""
        changes = plans.copy()
        changes[:, 1:] -= plans[:, :-1]
        changes[:, 0] -= self.present[:, None]
        return changes

    def nearest_possible(self, plans: Array) -> Array:
        abilities, exact = self.abilities, self.steps.exact
        plans = plans.clip(0, 1)
        places = (plans[:, :exact] * TABLE_PLACES + 0.5).astype(np.intp)
        for place, table in enumerate(abilities.nearest):
            plans[place, :exact] = table[places[place]]
        self._open_the_screen_through_a_gap(plans)
        plans = np.minimum(np.maximum(plans, self._least), self._most)
        starts = self.changes(plans[:, :exact]).clip(0, None)
        for place, output in enumerate(abilities.outputs):
            if abilities.is_staged(output):  # what starts runs for its minimum time
                still_running = np.minimum(self._too_soon[place] @ starts[place], 1)
                plans[place, :exact] = np.maximum(plans[place, :exact], still_running)
        self._obey_the_interlocks(plans)
        return plans

    def hurried_moves(self, place: int, moves: Array) -> Array:
        """For each candidate, how many of these `moves` [exact step, candidate] come before the motor has rested."""
        hurried: Array = (moves * (self._too_soon[place] @ moves)).sum(axis=0)
        return hurried

    def _hold_to_minimum_times(self, place: int, equipment: EquipmentLog) -> None:
        output, steps = self.abilities.outputs[place], self.steps
        least, most, effect = self._least[place], self._most[place], KINDS[output].effect
        longest_hold = 0.0
        for tracked in equipment.outputs[output]:
            device = tracked.device
            # A step that begins a moment before a hold ends is as good as free.
            seconds_since = steps.edges[:-1] - tracked.since + steps.seconds[0] / 3
            if isinstance(device, Moving):
                longest_hold = max(longest_hold, device.rest_seconds + device.travel_seconds / 2)
                in_the_gap = effect == "insulates" and abs(tracked.level - GAP_LEVEL) < SAME_LEVEL
                resting = seconds_since < max(device.rest_seconds, SCREEN_GAP_SECONDS * in_the_gap)
                most[resting] = self.present[place]
                least[resting] = 0 if effect in ("opens", "admits") else self.present[place]  # shutting never waits
            elif isinstance(device, Running):
                longest_hold = max(longest_hold, device.min_on_seconds)
                if tracked.level:
                    least[seconds_since < device.min_on_seconds] += tracked.share * device.least_level
                else:
                    most[seconds_since < device.min_off_seconds] -= tracked.share
        apart = steps.starts[: steps.exact, None] - steps.starts[: steps.exact]
        self._too_soon[place] = ((apart > 0) & (apart < longest_hold)).astype(np.float32)

    def _open_the_screen_through_a_gap(self, plans: Array) -> None:
        for place in self.abilities.of(*with_effect("insulates")):
            if self.present[place] > GAP_LEVEL + SAME_LEVEL:
                gap_steps = int((self.steps.starts < SCREEN_GAP_SECONDS).sum())
                opens = plans[place, : gap_steps + 1].min(axis=0) < GAP_LEVEL - SAME_LEVEL
                plans[place, :gap_steps] = np.where(opens, GAP_LEVEL, plans[place, :gap_steps])

    def _obey_the_interlocks(self, plans: Array) -> None:
        abilities, exact = self.abilities, self.steps.exact
        cooling = abilities.of(*COOLING)
        for heating in abilities.of(*with_effect("heats")):
            plans[cooling] *= self._least[heating] == 0
            is_cooled = plans[cooling, :exact].any(axis=0)
            plans[heating, :exact] *= ~is_cooled  # over a longer step, the two can take turns
        for fans in abilities.of("extractors"):
            are_running = plans[fans] > 0
            for place in abilities.of(*with_effect("opens", "admits")):
                plans[place] = np.where(are_running, self._as_inlet(place, plans[fans]), plans[place])
            for pad in abilities.of("pad"):
                plans[pad] = np.minimum(plans[pad], plans[fans] / abilities.stage[fans])

    def _as_inlet(self, place: int, fans: Array) -> Array:
        """While fans run, the controller shuts each opening but the one that they draw through."""
        output = self.abilities.outputs[place]
        if output != self.abilities.inlet_for_fans:
            return np.zeros_like(fans)
        if KINDS[output].effect == "admits":
            return np.maximum(fans, NARROWEST)
        return np.maximum(fans * (0 if "pad" in self.abilities.outputs else WIDEST_WALL_INLET), NARROWEST)
