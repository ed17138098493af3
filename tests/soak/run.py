"""Both services under faults, in closed loop on a fast clock: python -m tests.soak.run DAYS [SEED]"""

import sys
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

import numpy as np

from greenhouse_edge.climate.numbers import MINUTE
from greenhouse_edge.messages import JUDGED_MINUTES
from tests.soak import faults
from tests.soak.house import COOL_ABOVE, HEAT_BELOW
from tests.soak.site import STEPS_A_DAY, running_site

FAULTS = faults.WITHOUT_RESTART | faults.OF_THE_HOUSE | faults.WITH_RESTART
SHORTEST_YEAR_DAYS = 28  # a soak of at least this length has all four seasons
SHORTEST_WITH_TWO_HALVES_DAYS = 120
WARM_UP_DAYS = 28  # after a start, the services take four weeks to fill their windows
FROST_LIMIT, HEAT_LIMIT = 8, 35  # the config's defaults
OVERSHOOT_CELSIUS = 2  # in a storm the house stays shut until the heat limit, and it warms by this much in one poll
NEAR_CELSIUS, LEAST_SHARE_NEAR = 3, 0.95
LEAST_SHARE_PLANNED = 0.5
MOST_WARNINGS_A_FAULT = 8
MOST_THREADS, MOST_DESCRIPTORS = 8, 32
MOST_BYTES_A_STRETCH, MOST_BYTES_A_HALF = 20_000, 4_000_000


class Part(NamedTuple):
    """What one site goes through. Each of its faults comes once, and is followed by a stretch without any."""

    name: str
    faults: list[str]
    days: float
    first_day: int = 0
    judges_growth: bool = False


def parts_of(days):
    """A long soak has a second half, with every fault again that leaves the processes alive."""
    every_fault = list(FAULTS)
    without_restart = [name for name in FAULTS if name not in faults.WITH_RESTART]
    if days < SHORTEST_WITH_TWO_HALVES_DAYS:
        return [Part("soak", every_fault, days)]
    return [
        Part("first half", every_fault, days / 2),
        Part("second half", without_restart, days / 2, first_day=days // 2 - WARM_UP_DAYS, judges_growth=True),
    ]


def soak(days, seed=0):
    """The halves run side by side, since one after the other they would take a slow machine over three hours."""
    with ProcessPoolExecutor() as pool:
        for running in [pool.submit(go_through, part, days, seed) for part in parts_of(days)]:
            running.result()


def go_through(part, all_days, seed):
    def say(line):
        print(f"{part.name}: {line}", flush=True)

    has_seasons = all_days >= SHORTEST_YEAR_DAYS
    with running_site(seed, all_days if has_seasons else 365, part.first_day) as site:
        # Until its first reading, a new controller waits, and decides nothing.
        site.normal(WARM_UP_DAYS * STEPS_A_DAY if part.judges_growth else 1)
        usages = [survive(site, part, name, say) for name in site.rng.sample(part.faults, len(part.faults))]
        rows, warnings = site.check_history(), site.warnings()
        say(f"{site.steps} steps, {len(usages)} faults, {len(warnings)} warnings, {rows} readings stored")
        say(f"slowest reconnection {site.slowest_reconnection:.1f} s; decisions by rule: {dict(site.modes)}")
        check_the_crop(site.house, say)
        assert forecast_ratio(site, say) < 1 or not has_seasons
        assert len(warnings) <= MOST_WARNINGS_A_FAULT * len(usages)
        assert not has_seasons or site.modes["plan"] >= LEAST_SHARE_PLANNED * site.modes.total()
        if part.judges_growth:
            check_the_growth(usages, say)


def survive(site, part, name, say):
    """One fault and the stretch after it. Returns what each service then holds."""
    first_minute = len(site.house.temperatures)
    with site.blaming(name):
        site.suffer(FAULTS[name])
        site.normal(int(STEPS_A_DAY * part.days / len(part.faults)))
        site.look_at_the_page()
    usage = [service.usage() for service in site.services.values()]
    inside = [t_in for t_in, _ in site.house.temperatures[first_minute:]]
    day = part.first_day + site.steps // STEPS_A_DAY
    say(f"day {day}: {name}: {min(inside):.1f} to {max(inside):.1f} °C: {usage}")
    assert all(each.threads <= MOST_THREADS and each.descriptors <= MOST_DESCRIPTORS for each in usage)
    return usage


def forecast_ratio(site, say):
    """The error of the published forecasts, over that of assuming no change."""
    shown, errors = site.house.shown, []
    for time, expected in site.forecasts.items():
        if later := shown.get(time + JUDGED_MINUTES * MINUTE):
            errors.append((expected - later["t_in"], shown[time]["t_in"] - later["t_in"]))
    ours, unchanged = np.abs(errors).mean(axis=0)
    say(f"{JUDGED_MINUTES} minutes ahead, the forecast was off by {ours:.2f} °C, and no change by {unchanged:.2f}")
    return ours / unchanged


def check_the_growth(usages, say):
    """A leak at each poll shows in most of the stretches between faults. leaks.py looks for one at a fault."""
    growth = np.diff([[each.bytes for each in services] for services in usages], axis=0)
    say(f"bytes: growth {growth.sum(axis=0)}, median stretch {np.median(growth, axis=0)}")
    assert np.median(growth, axis=0).max() < MOST_BYTES_A_STRETCH and growth.sum(axis=0).max() < MOST_BYTES_A_HALF


def check_the_crop(house, say):
    inside, outside = np.array(house.temperatures).T
    is_near = (inside > HEAT_BELOW - NEAR_CELSIUS) & (inside < COOL_ABOVE + NEAR_CELSIUS)
    say(f"outside {outside.min():.1f} to {outside.max():.1f} °C; inside {inside.min():.1f} to {inside.max():.1f} °C")
    say(f"within {NEAR_CELSIUS} °C of the band for {is_near.mean():.2%} of the time")
    assert inside.min() > FROST_LIMIT and inside.max() < HEAT_LIMIT + OVERSHOOT_CELSIUS
    assert is_near.mean() >= LEAST_SHARE_NEAR


if __name__ == "__main__":
    soak(*map(int, sys.argv[1:]))
