"""Each fault again and again, to see whether it leaves anything behind: python -m tests.soak.leaks [FAULT]..."""

import sys

import numpy as np

from tests.soak import faults
from tests.soak.services import TRACE, Usage
from tests.soak.site import STEPS_A_DAY, running_site

WARM_UP_HOURS = 30  # the services keep a day of readings for the page and the sensor checks
WARM_UPS = 2  # the first times, a fault fills caches and loads modules
REPEATS = 24  # buffers fill and empty every dozen rounds, so each half sees their lowest point
TRIES = 4
MOST_BYTES = 2000  # once a day for ten years, that would come to 7 MB


def left_behind(site, fault):
    """By service: the bytes that it keeps each time, and the threads and descriptors that it has gained."""
    rounds = []
    for _ in range(WARM_UPS + REPEATS):
        site.suffer(fault, steps=1)
        site.normal(1)
        site.look_at_the_page()
        rounds.append({role: service.usage() for role, service in site.services.items()})
    half = REPEATS // 2
    found = {}
    for role in site.services:
        usages = [each[role] for each in rounds[WARM_UPS:]]
        early, late = least(usages[:half]), least(usages[half:])
        found[role] = Usage(
            bytes=(late.bytes - early.bytes) // half,
            threads=late.threads - early.threads,
            descriptors=late.descriptors - early.descriptors,
        )
    return found


def least(usages):
    return Usage(*np.min(usages, axis=0).tolist())


def is_a_leak(growth):
    return growth.bytes > MOST_BYTES or growth.threads > 0 or growth.descriptors > 0


def leaking_services(site, name):
    """A cache that is filling soon stops, and a leak does not. So only growth in every one of several tries counts."""
    suspects = set(site.services)
    for _ in range(TRIES):
        with site.blaming(name):
            found = left_behind(site, faults.WITHOUT_RESTART[name])
        print(name, found, flush=True)
        suspects = {role for role in suspects if is_a_leak(found[role])}
        if not suspects:
            break
    return suspects


def main(names):
    with running_site(seed=0) as site:
        for _ in range(WARM_UP_HOURS):
            site.normal(STEPS_A_DAY // 24)
            site.look_at_the_page()
        for service in site.services.values():
            service.ask(TRACE)
        leaks = [f"{role} after {name}" for name in names for role in leaking_services(site, name)]
        print("with a planted leak:")
        site.services["run"].plant_a_leak()
        assert leaking_services(site, "unplugged") == {"run"}, "the check is blind"
    assert not leaks, leaks


if __name__ == "__main__":
    main(sys.argv[1:] or faults.WITHOUT_RESTART)
