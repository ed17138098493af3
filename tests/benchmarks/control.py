"""The plan against feedback alone, in random houses of our own physics: python -m tests.benchmarks.control [HOUSES]

Each has its own building, equipment, weather, sensor lag and poll, and nameplates that are wrong by up to 2 times.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from statistics import fmean, geometric_mean
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from greenhouse_edge.house.parameters import HouseParameters
from greenhouse_edge.house.unknowns import POSITIVES
from greenhouse_edge.planning import prices
from greenhouse_edge.planning.misses import Misses
from tests.scenarios.living_house import POWER_W_M2, LivingHouse, Setting, devices, named

FIRST_DAYS, LATER_DAYS = 3, 3
FLOOR_M2 = 1000
KINDS_OF_HOUSE = ("fans", "pad", "heaters", "pipes", "walls", "fog")


class Result(NamedTuple):
    first_days: float
    later: float
    steered: float
    false_alarms: set
    forecast_error: float


def random_setting(seed):
    rng = np.random.default_rng(seed)
    usual = HouseParameters()
    truth = usual._replace(
        **{
            name: getattr(usual, name) * float(np.exp(rng.normal(0, unknown.doubt * 0.6)))
            for name, unknown in POSITIVES.items()
            if name in usual._fields
        }
    )

    def bank(prefix, kind, count, watts_per_m2):
        kilowatts = watts_per_m2 * FLOOR_M2 / 1000 / count * 2 ** rng.uniform(-1, 1)
        return named(prefix, devices(kind, count, kilowatts=kilowatts))

    fans = bank(
        "fan", *(("variable", 1) if rng.random() < 0.3 else ("relay", rng.integers(2, 6))), POWER_W_M2["extractors"]
    )
    heaters = bank("heater", "relay", rng.integers(1, 4), truth.heating_w_m2)
    kind = KINDS_OF_HOUSE[seed % len(KINDS_OF_HOUSE)]
    mean_celsius, dryness, average, equipment = {
        "fans": (17, 4, None, {"fans": fans, "curtains": devices("shade")}),
        "pad": (
            20,
            14,
            None,
            {"fans": fans, "heaters": heaters, "coolers": devices("pad"), "curtains": devices("shade")},
        ),
        "heaters": (6, 2, 18.5, {"fans": fans, "heaters": heaters, "curtains": devices("energy")}),
        "pipes": (8, 2, 19, {"vents": devices("roof"), "heaters": bank("heater", "pipes", 1, truth.heating_w_m2)}),
        "walls": (14, 5, None, {"fans": fans, "heaters": heaters, "curtains": devices("side")}),
        "fog": (19, 10, None, {"vents": devices("roof"), "coolers": devices("fog"), "curtains": devices("shade")}),
    }[kind]
    if kind == "pipes":
        truth = truth._replace(heating_minutes=rng.uniform(15, 70))
        equipment["curtains"] = devices("energy")
    control = {"heat_below": rng.uniform(12, 16), "temperature": rng.uniform(24, 28), "humidity": rng.uniform(82, 90)}
    tables = {"house": {"floor_m2": FLOOR_M2}, "control": control | {"average": average}} | equipment
    return kind, Setting(
        tables,
        truth,
        seed,
        mean_celsius + rng.uniform(-3, 3),
        cloudiness=rng.uniform(-2, 0.5),
        dryness=dryness,
        poll_minutes=int(rng.choice([1, 1, 5])),
        lag_minutes=rng.uniform(1, 8),
        lacks=[(), (), ("radiation",), ("t_out", "h_out", "wind", "radiation")][rng.integers(4)],
    )


def run(seed, variant):
    _, setting = random_setting(seed)
    setting.tables["control"]["plan"] = variant != "feedback"
    house = LivingHouse(setting)
    with patch.object(Misses, "expect") if variant == "physics" else nullcontext():
        moments = house.hours(24 * (FIRST_DAYS + LATER_DAYS))
    first, later = moments[: FIRST_DAYS * 1440], moments[FIRST_DAYS * 1440 :]
    sums = np.cumsum([moment.t_in for moment in moments])
    under = (house.config.control.average or 0) - (sums[len(first) :] - sums[: -len(first)]) / len(first)
    on_marks = [moment.answer for moment in later[::5]]
    return Result(
        first_days=house.cost(first),
        later=house.cost(later) + prices.UNDER_AVERAGE_CELSIUS_DAY * under.clip(0).mean(),
        steered=fmean(moment.answer.mode == "plan" for moment in later),
        false_alarms={name for m in moments for name in m.answer.alarms if "sensor" in name or "no_effect" in name},
        forecast_error=fmean(
            abs(then.forecast.horizons[5].t_in - now.reading.t_in)
            for then, now in zip(on_marks, on_marks[6:], strict=False)
            if then.forecast.horizons and now.reading.t_in is not None
        ),
    )


def main(seeds, variants):
    ratios = {variant: [] for variant in variants}
    with ProcessPoolExecutor(2) as pool:
        jobs = {
            (seed, variant): pool.submit(run, seed, variant) for seed in seeds for variant in ("feedback", *variants)
        }
        for seed in seeds:
            kind, setting = random_setting(seed)
            plain = jobs[seed, "feedback"].result()
            print(
                f"{seed:3} {kind:8} poll {setting.poll_minutes}, lag {setting.lag_minutes:.0f}, "
                f"lacks {len(setting.lacks)}: feedback costs {plain.later:.2f}",
                *plain.false_alarms,
            )
            for variant in variants:
                found = jobs[seed, variant].result()
                ratios[variant].append((found.later / plain.later, found.first_days / plain.first_days))
                print(
                    "      {}: {:.3f} of that, and {:.3f} at first;".format(variant, *ratios[variant][-1]),
                    f"steered {found.steered:.0%}; 30-minute forecast off by {found.forecast_error:.2f} °C",
                    f"against {plain.forecast_error:.2f}",
                    *found.false_alarms,
                    flush=True,
                )
    for variant, pairs in ratios.items():
        later, first = zip(*pairs, strict=True)
        print(f"{variant}: {geometric_mean(later):.3f} (worst {max(later):.3f});", end=" ")
        print(f"first days {geometric_mean(first):.3f} (worst {max(first):.3f})")


if __name__ == "__main__":
    main(range(int(sys.argv[1]) if sys.argv[1:] else 6), ("physics", "physics and network"))
