"""One turn of the planner: from the house as it stands to the cheapest levels."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.kinds import Output
from greenhouse_edge.climate.numbers import MINUTE
from greenhouse_edge.config import Config
from greenhouse_edge.house.envelope import HouseInputs, envelope
from greenhouse_edge.house.model import HouseModel
from greenhouse_edge.house.parameters import HouseParameters
from greenhouse_edge.messages import Room
from greenhouse_edge.planning.bounds import Caution, GrowersBounds
from greenhouse_edge.planning.choices import Abilities, Choices
from greenhouse_edge.planning.costs import Costs, tariff_of
from greenhouse_edge.planning.equipment import EquipmentLog
from greenhouse_edge.planning.misses import Misses
from greenhouse_edge.planning.prospects import Prospect, Prospects, by_step
from greenhouse_edge.planning.reasons import PROBING, reason_for
from greenhouse_edge.planning.search import Found, cheapest
from greenhouse_edge.planning.steps import Steps
from greenhouse_edge.planning.warmth import Warmth

USUAL_NIGHT = HouseInputs(t_out=8.0, h_out=80.0, wind=3.0, radiation=0.0)
ROUNDS_FROM_NOTHING = 8
DAMP_LOSS_SHARE = 1.3  # a warmer crop gives off more water, which takes its heat to the cover


class Chosen(NamedTuple):
    steps: Steps
    levels: dict[Output, Array]
    """From rest, for each step."""
    sensed: Array
    """[edge, target]: what the sensor is expected to show."""
    reason: str


class Chooser:
    """Carries a plan on from one minute to the next."""

    def __init__(self, config: Config, outputs: list[Output]) -> None:
        self._abilities = Abilities(config, outputs)
        self._tariff = tariff_of(config)
        self.bounds = GrowersBounds(config)
        self.warmth = Warmth()
        self.misses = Misses()
        self._last: tuple[Steps, Found] | None = None

    def choose(
        self, model: HouseModel, equipment: EquipmentLog, room: Mapping[Output, Room], steps: Steps, caution: Caution
    ) -> Chosen:
        belief, choices = model.belief, Choices(self._abilities, equipment, room, steps)
        for output in model.outputs:
            if not model.has_tried(output):
                choices.pin(output)
        last_plan, rough_t_in = self._carried_over(choices, belief.state.t_in)
        prospects = Prospects(belief, model.outlook.ahead(steps.middles.astype(float)), choices, rough_t_in)
        bounds = self.bounds.over(steps, rough_t_in.tolist(), caution)
        costs = Costs(self._tariff, choices, bounds, prospects.weather.radiation)
        average = self.bounds.goal(int(steps.edges[1]), belief.state.t_in).average
        warmth = None
        if average is not None:
            self.warmth.learn(model.time, average, float(steps.seconds[0]))
            warmth = self.warmth.price(model.time, average, self._cents_a_degree_hour(prospects.house, average), steps)
        t_missed, h_missed = map(by_step, self.misses.ahead(model.time, steps.ends))

        def judge(plans: Array) -> tuple[Array, Prospect]:
            physics = prospects.of(plans)
            expected = physics._replace(t_in=physics.t_in + t_missed, h_in=physics.h_in + h_missed)
            return costs.of(plans, expected) + (warmth.cost_of(expected.t_in) if warmth else 0), physics

        rounds = round(steps.seconds[0] / MINUTE) if self._last else ROUNDS_FROM_NOTHING  # one for each minute
        # Seeded by the time, so that the same readings give the same plans.
        found = cheapest(last_plan, choices, judge, rounds, np.random.default_rng(abs(steps.edges[0])))
        self._last = steps, found
        outputs = self._abilities.outputs
        return Chosen(
            steps=steps,
            levels=dict(zip(outputs, found.plan, strict=True)),
            sensed=prospects.as_sensed(found.t_in, found.water),
            reason=PROBING if caution.is_a_probe else reason_for(found, outputs, steps, bounds, average),
        )

    def forget(self) -> None:
        self._last = None

    def _carried_over(self, choices: Choices, t_in: float) -> tuple[Array, Array]:
        """The last plan and its temperatures, on the present steps."""
        count = len(choices.steps.seconds)
        if self._last is None:
            return np.repeat(choices.present[:, None], count, axis=1), np.full(count, t_in)
        steps, found = self._last
        places = choices.steps.places_in(steps)
        return found.plan[:, places], found.t_in[places]

    def _cents_a_degree_hour(self, house: HouseParameters, t_in: float) -> float:
        """Of heat, on a usual night. Without a heater there is only the sun's to keep, which is worth as much."""
        losses = envelope(house, USUAL_NIGHT._replace(screen=float("screen" in self._abilities.outputs)), t_in)
        level = DAMP_LOSS_SHARE * (losses.air_conductance + losses.crop_conductance) / house.heating_w_m2
        return float(level * self._tariff.full_heating)
