"""The house model on measured houses, against persistence: python -m tests.benchmarks.house_model

It is given the weather and the equipment's levels that followed. The first ten days of each case are not scored.
"""

import os
from pathlib import Path

import numpy as np

from greenhouse_edge.climate.variables import STEP_SECONDS, STEPS_PER_DAY, TARGETS
from greenhouse_edge.config import Config
from greenhouse_edge.importing.reader import read_history
from greenhouse_edge.planning.past import Apprentice
from tests.scenarios.living_house import devices

UNSCORED_STEPS = 10 * STEPS_PER_DAY
HORIZON_STEPS = (12, 72)
GLASS = {"vents": devices("roof"), "curtains": devices("energy"), "heaters": devices("pipes")}
FANS = {"fans": devices("variable"), "curtains": devices("shade")}
# Each house has only the equipment that its file has a column for.
CASES = {
    "bleiswijk-cucumber-2018": (52.03, 4.53, GLASS),
    "zacatecas-autumn-2020": (21.43, -103.11, {}),
    "ohio-summer-2024": (40.0, -83.0, FANS),
    "ohio-autumn-2024": (40.0, -83.0, FANS),
}


def score(path, latitude, longitude, equipment):
    """[horizon, target]: its mean error over that of persistence. Also what it found fault with."""
    site = {"name": "case", "timezone": "UTC", "latitude": latitude, "longitude": longitude, "state_dir": "."}
    samples = dict(read_history(path).samples())
    apprentice = Apprentice(Config.model_validate({"site": site} | equipment), samples.items())
    errors, faults = [], set()

    def air(time):
        return np.array([samples.get(time, {}).get(name, np.nan) for name in TARGETS])

    for step, time in enumerate(samples):
        apprentice.study(1)
        model = apprentice.model
        faults |= {*model.trials.findings, *model.frozen_watch.frozen}
        if step >= UNSCORED_STEPS:
            ours = [model.record.misses[:, ahead - 1] for ahead in HORIZON_STEPS]
            errors.append([ours, [air(time) - air(time - ahead * STEP_SECONDS) for ahead in HORIZON_STEPS]])
    errors = abs(np.array(errors))
    ours, persistence = np.where(np.isfinite(errors).all(axis=1, keepdims=True), errors, 0).sum(axis=0)
    return ours / persistence, faults


if __name__ == "__main__":
    for name, case in CASES.items():
        ratios, faults = score(Path(os.environ["GREENHOUSE_DATA"], "benchmark", f"{name}.csv"), *case)
        print(f"{name:26} 1 hour: {ratios[0].round(2)}; 6 hours: {ratios[1].round(2)}", *faults)
