"""The simulated house: GreenLight's equations, compiled into a step of one minute.

The equations are stiff, and their inputs jump every minute. A general solver must start afresh at each jump, which is
too slow for the thousands of runs that tuning takes. So the step is a fixed one, and `solver_check` measures its error.
"""

import hashlib
import math
import subprocess
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import casadi
import numpy as np

from greenhouse_edge.climate.air import PASCALS_PER_KPA, saturation_kpa
from greenhouse_edge.climate.numbers import MINUTE
from tests.benchmarks.control import equations
from tests.benchmarks.control.cases import Case
from tests.benchmarks.control.equations import INPUTS, SOIL_LAYERS, STATES, TEMPERATURES, VAPOUR_PRESSURES, Equations
from tests.benchmarks.control.equipment import Acting
from tests.benchmarks.control.weather import Surroundings

COMPILED = Path(__file__).parents[3] / ".venv/bench-control-plants"
STEP_SECONDS = (10, 20, 30)  # the first is short, as the thin cover and the air answer a jump within seconds
ROS2_GAMMA = 1 + 1 / math.sqrt(2)  # damps the fastest changes fully
LARGEST_EXPONENT = 50  # a sigmoid is flat by then, and its slope would overflow
ROUNDED_CORNER = 1e-4
AIR, VAPOUR = STATES.index("tAir"), STATES.index("vpAir")
FIRST_HUMIDITY = 0.8

SYMBOLIC = {
    "abs": casadi.fabs,
    "sqrt": casadi.sqrt,
    "exp": lambda x: casadi.exp(casadi.fmin(x, LARGEST_EXPONENT)),
    "log": casadi.log,
    "cos": casadi.cos,
    "mod": casadi.fmod,
    "logical_and": casadi.logic_and,
    "logical_or": casadi.logic_or,
}
# For the Jacobian alone, since roots have no slope at 0. The method keeps its order with an inexact Jacobian.
SMOOTH = SYMBOLIC | {
    "abs": lambda x: casadi.sqrt(x * x + ROUNDED_CORNER**2),
    "sqrt": lambda x: casadi.sqrt(x + ROUNDED_CORNER**2),
}


class Plant:
    def __init__(self, case: Case) -> None:
        self._soil_celsius = case.soil_celsius
        self.states = np.array(first_states(case))
        self._inputs = np.zeros(len(INPUTS))
        self._next_states = np.zeros(len(STATES))
        self._buffer, self._step = casadi.external("minute", str(compiled(case))).buffer()
        self._buffer.set_arg(0, memoryview(self.states))
        self._buffer.set_arg(1, memoryview(self._inputs))
        self._buffer.set_res(0, memoryview(self._next_states))

    def minute(self, acting: Acting, surroundings: Surroundings) -> None:
        self._inputs[:] = (*acting, *surroundings, self._soil_celsius)
        self._step()
        self.states[:] = self._next_states


def air(states: np.ndarray) -> tuple[float, float]:
    """The true temperature and relative humidity."""
    celsius = states.item(AIR)
    return celsius, min(100 * states.item(VAPOUR) / (PASCALS_PER_KPA * saturation_kpa(celsius)), 100)


def first_states(case: Case) -> list[float]:
    """A house that is as warm as its soil."""
    vapour_pascals = FIRST_HUMIDITY * PASCALS_PER_KPA * saturation_kpa(case.soil_celsius)
    first = dict.fromkeys((*TEMPERATURES, *SOIL_LAYERS), float(case.soil_celsius))
    first |= dict.fromkeys(VAPOUR_PRESSURES, vapour_pascals)
    return [first[name] for name in STATES]


def compiled(case: Case) -> Path:
    """The library for this building. It is slow to make, so it is kept until anything that went into it changes."""
    sources = [Path(file).read_text() for file in (__file__, equations.__file__)]
    recipe = repr((case.building, equations.EQUIPMENT, sources, version("greenlight"), version("casadi")))
    library = COMPILED / f"{hashlib.sha256(recipe.encode()).hexdigest()}.so"
    if not library.exists():
        COMPILED.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=COMPILED) as folder:
            generator = casadi.CodeGenerator("minute.c")
            generator.add(_minute(Equations(case.building)))
            source = generator.generate(f"{folder}/")
            made = Path(folder, "minute.so")
            subprocess.run(["gcc", "-O2", "-fno-math-errno", "-shared", "-fPIC", source, "-o", made, "-lm"], check=True)
            made.replace(library)
    return library


def _minute(house: Equations) -> casadi.Function:
    step = _rosenbrock_step(house)
    before, inputs = casadi.MX.sym("states", len(STATES)), casadi.MX.sym("inputs", len(INPUTS))
    after = before
    for seconds in STEP_SECONDS:
        after = step(after, inputs, seconds)
    assert sum(STEP_SECONDS) == MINUTE
    return casadi.Function("minute", [before, inputs], [after])


def _rosenbrock_step(house: Equations) -> casadi.Function:
    """The second-order method ROS2."""
    states, inputs = casadi.SX.sym("states", len(STATES)), casadi.SX.sym("inputs", len(INPUTS))
    seconds = casadi.SX.sym("seconds")

    def rates(at: casadi.SX, maths: dict[str, object]) -> casadi.SX:
        return casadi.vertcat(*house.rates(casadi.vertsplit(at), casadi.vertsplit(inputs), SimpleNamespace(**maths)))

    damping = casadi.SX.eye(len(STATES)) - ROS2_GAMMA * seconds * casadi.jacobian(rates(states, SMOOTH), states)
    first = casadi.solve(damping, rates(states, SYMBOLIC))
    second = casadi.solve(damping, rates(states + seconds * first, SYMBOLIC) - 2 * first)
    after = states + seconds * (1.5 * first + 0.5 * second)
    return casadi.Function("step", [states, inputs, seconds], [casadi.cse(after)])
