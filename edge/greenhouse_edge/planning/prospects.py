"""What the house model expects of each of many plans."""

from typing import NamedTuple

import numpy as np

from greenhouse_edge.climate.air import Number, saturation_g_m3
from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.house import balance
from greenhouse_edge.house.belief import Belief
from greenhouse_edge.house.envelope import HouseInputs
from greenhouse_edge.house.weather import Surroundings
from greenhouse_edge.planning.choices import Choices


class Prospect(NamedTuple):
    """Each is [step, candidate]."""

    acting: dict[str, Array]
    """Each output's mean level, with a motor's travel allowed for."""
    t_in: Array
    water: Array
    h_in: Array
    """At the end of each step."""


def by_step(values: Number) -> Array:
    """As a column that goes with [step, candidate]. Single precision is twice as fast, and ample."""
    return np.asarray(values, np.float32)[:, None]


class Prospects:
    """Runs candidates through the physics, from the present belief and under the coming weather."""

    def __init__(self, belief: Belief, weather: Surroundings, choices: Choices, rough_t_in: Array) -> None:
        """`weather` and `rough_t_in` have a value for each step."""
        self._belief = belief
        self._choices = choices
        self._rough_t_in = by_step(rough_t_in)
        ahead = choices.steps.middles
        house = belief.house(weather.time, ahead)
        self.house = house._replace(
            other_heat_w_m2=by_step(house.other_heat_w_m2), other_water_g_m2_s=by_step(house.other_water_g_m2_s)
        )
        outside = belief.inputs(weather, ahead)
        self.weather = HouseInputs(*map(by_step, (outside.t_out, outside.h_out, outside.wind, outside.radiation)))

    def of(self, plans: Array) -> Prospect:
        steps, outputs = self._choices.steps, self._choices.abilities.outputs
        acting = {output: self._with_travel(place, plans[place]) for place, output in enumerate(outputs)}
        inputs = self.weather._replace(**acting)
        exchanges = balance.exchanges(self.house, inputs, self._rough_t_in, by_step(steps.seconds))
        # What is the same for all candidates goes as plain numbers, which numpy handles faster than a short array.
        in_turn = [
            part
            if np.shape(part) == plans.shape[1:]
            else np.broadcast_to(part, (len(steps.seconds), 1)).ravel().tolist()
            for part in exchanges
        ]
        state = self._belief.state
        everywhere = np.ones(plans.shape[-1], np.float32)
        state = state._replace(t_in=state.t_in * everywhere, water=state.water * everywhere)
        path = []
        for of_one_step in zip(*in_turn, strict=True):
            state = balance.advance(self.house, state, balance.Exchanges(*of_one_step))
            path.append((state.t_in, state.water))
        t_in, water = np.array(path).swapaxes(0, 1)
        return Prospect(acting, t_in, water, h_in=100 * water / saturation_g_m3(t_in))

    def as_sensed(self, t_in: Array, water: Array) -> Array:
        """[edge, target]: what the sensor shows now, and would show at the end of each step of one plan."""
        belief, radiation = self._belief, self.weather.radiation.ravel()
        now = belief.felt(belief.state.t_in, belief.state.water, radiation[0])
        felt = np.column_stack([now, belief.felt(t_in, water, radiation)]).T.tolist()
        shown = [belief.sensed]
        for before, after, seconds in zip(felt, felt[1:], self._choices.steps.seconds.tolist(), strict=False):
            shown.append(belief.follow(shown[-1], before, after, seconds))
        return np.array(shown)

    def _with_travel(self, place: int, levels: Array) -> Array:
        abilities, steps = self._choices.abilities, self._choices.steps
        travel_seconds = max(
            (device.travel_seconds for device in abilities.moving(abilities.outputs[place])), default=0
        )
        levels, position = levels.copy(), self._choices.positions[place]
        for step, seconds in enumerate(steps.seconds[steps.seconds < travel_seconds].tolist()):
            reach = seconds / travel_seconds
            moved = np.minimum(np.maximum(levels[step] - position, -reach), reach)
            levels[step] = position + moved / 2
            position = position + moved
        return levels
