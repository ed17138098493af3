"""Compares the output of two runs of `greenhouse simulate` on the same polls.

Processors round the last bit differently. Sooner or later that reverses the order of two plans that cost nearly the
same. Each search starts from the last plan, so the runs then part. They must be equal at first, and stay alike.
"""

import json
import sys
from itertools import takewhile
from pathlib import Path
from statistics import fmean

LEAST_EQUAL_POLLS = 12  # anything but rounding would show at once
ALIKE_CELSIUS = 0.5  # in the mean temperature that a plan expects


def expected_celsius(answer):
    return fmean(step["t_in"] for step in answer["plan"]["steps"])


def main(*paths):
    runs = ([json.loads(line) for line in path.read_text().splitlines()] for path in paths)
    pairs = list(zip(*runs, strict=True))
    equal = len(list(takewhile(lambda pair: pair[0]["plan"] == pair[1]["plan"], pairs)))
    followed = [(ours, theirs) for ours, theirs in pairs if ours["mode"] == "plan"]
    gap = max(abs(expected_celsius(ours) - expected_celsius(theirs)) for ours, theirs in followed)
    summary = f"the first {equal} of {len(pairs)} plans are equal; the {len(followed)} followed are within {gap:.2f} °C"
    assert all((ours["mode"], ours["alarms"]) == (theirs["mode"], theirs["alarms"]) for ours, theirs in pairs), summary
    assert equal >= LEAST_EQUAL_POLLS and gap <= ALIKE_CELSIUS, summary
    print(f"ok: {paths[1].stem}: {summary}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
