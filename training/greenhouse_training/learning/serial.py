"""The serial hybrid's extra inputs: what the physics model expects if weather and equipment stay as they are."""

from collections.abc import Callable

from greenhouse_edge.climate.air import Number
from greenhouse_edge.climate.variables import TARGETS
from greenhouse_edge.forecast.features.definitions import FEATURES
from greenhouse_edge.house import balance
from greenhouse_edge.house.parameters import HouseParameters
from greenhouse_training.physics.open_loop import USUAL, house_inputs

STRIDE_SECONDS = (300, 600, 900, 1800)  # to 5, 15, 30 and 60 minutes
EXTRA_INPUTS = len(TARGETS) * len(STRIDE_SECONDS)
# These bring the changes to the order of one.
CELSIUS_SPAN, PERCENT_SPAN, LARGEST_CHANGE = 3, 10, 5
OLDEST, NEWEST = 0, -1

type WindowReader = Callable[[int, int, float], Number]
"""Given a step, a feature's column and a value for NaN, gives a torch tensor or a node of the ONNX graph."""


def expected_changes(house: HouseParameters, read: WindowReader) -> list[Number]:
    def level(name: str, step: int = NEWEST) -> Number:
        return read(step, FEATURES.index(f"level:{name}"), USUAL.get(name, 0.0))

    t_in = level("t_in")
    h_in = level("h_in")
    inputs = house_inputs({name: level(name) for name in USUAL})
    state = balance.start(t_in, h_in, t_floor=level("t_in", OLDEST))._replace(heating=inputs.heating)
    changes = []
    for seconds in STRIDE_SECONDS:
        state = balance.step(house, state, inputs, seconds)
        changes.append((state.t_in - t_in) / CELSIUS_SPAN)
        changes.append((balance.humidity(state) - h_in) / PERCENT_SPAN)
    return [change.clip(-LARGEST_CHANGE, LARGEST_CHANGE) for change in changes]
