"""Each fault again and again, to see whether it leaves anything behind: python -m tests.soak.leaks [FAULT]...

A service's total memory swings by far more than a small leak adds. So each line of code is judged by itself.
"""

import sys

from tests.soak import faults
from tests.soak.services import TRACE
from tests.soak.site import STEPS_A_DAY, running_site

WARM_UP_HOURS = 26  # the services keep a day of readings for the page and the sensor checks
REPEATS = 12  # in one series; enough to show a leak that happens only every few times
MOST_SERIES = 6
MOST_BYTES = 100  # for one line at each repeat, which is about two small objects
THE_PAGE = "looking at the page"


def holdings(site):
    return {role: service.holdings() for role, service in site.services.items()}


def grown(before, after):
    """What each service has more of, as pairs of its role and a line of code, "threads" or "descriptors"."""
    found = set()
    for role, late in after.items():
        early = before[role]
        gains = late.bytes_by_line - early.bytes_by_line
        found |= {(role, line) for line, gain in gains.items() if gain > MOST_BYTES * REPEATS}
        found |= {(role, name) for name in ("threads", "descriptors") if getattr(late, name) > getattr(early, name)}
    return found


def do_once(site, name):
    if name == THE_PAGE:
        site.look_at_the_page()
    else:
        site.suffer(faults.WITHOUT_RESTART[name], steps=1)
    site.normal(1)


def leaks_after(site, name):
    """A cache that is filling soon stops, and a leak does not. So only what grows in every series counts."""
    # Damage left by an earlier fault would stall downloads, each further on than the last, which looks like growth.
    site.consoles["inside"].logger.bad_pages.clear()
    before, growth = holdings(site), []
    while len(growth) < MOST_SERIES and (not growth or set.intersection(*growth)):
        with site.blaming(name):
            for _ in range(REPEATS):
                do_once(site, name)
        after = holdings(site)
        growth.append(grown(before, after))
        before = after
    leaks = set.intersection(*growth)
    print(f"{name}, {len(growth) * REPEATS} times: {sorted(leaks) or 'no leak'}", flush=True)
    return leaks


def main(names):
    with running_site(seed=0) as site:
        for service in site.services.values():
            service.ask(TRACE)
        site.normal(WARM_UP_HOURS * STEPS_A_DAY // 24)
        site.look_at_the_page()
        leaking = [name for name in names if leaks_after(site, name)]
        print("with a planted leak:")
        site.services["run"].plant_a_leak()
        found = leaks_after(site, "unplugged")
        assert any("soak/meter.py" in line for _, line in found), "the check is blind to bytes"
        assert ("run", "descriptors") in found, "the check is blind to descriptors"
    assert not leaking, leaking


if __name__ == "__main__":
    main(sys.argv[1:] or [THE_PAGE, *faults.WITHOUT_RESTART])
