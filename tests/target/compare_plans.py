"""Compares the output of two runs of `greenhouse simulate` on the same polls."""

import json
import sys
from pathlib import Path

from tests.target.compare import TOLERANCE, differences


def main(*paths):
    ours, theirs = ([json.loads(line) for line in path.read_text().splitlines()] for path in paths)
    plans = sum(answer["plan"] is not None for answer in theirs)
    followed = sum(answer["mode"] == "plan" for answer in theirs)
    gaps = differences(ours, theirs)
    summary = f"{plans} plans, {followed} of them followed, {len(gaps)} numbers, largest gap {max(gaps):.3g}"
    assert followed and max(gaps) <= TOLERANCE, summary
    print(f"ok: {paths[1].stem}: {summary}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
