"""Compares the output of two replays. A number may differ by one step of the messages' rounding."""

import json
import sys
from pathlib import Path

TOLERANCE = 0.0101


def differences(ours, theirs):
    if isinstance(ours, dict):
        assert ours.keys() == theirs.keys()
        return [gap for key in ours for gap in differences(ours[key], theirs[key])]
    if isinstance(ours, list):
        return [gap for pair in zip(ours, theirs, strict=True) for gap in differences(*pair)]
    if isinstance(ours, float):
        return [abs(ours - theirs)]
    assert ours == theirs, (ours, theirs)
    return []


def main(*paths: Path) -> None:
    ours, theirs = ([json.loads(line) for line in path.read_text().splitlines()] for path in paths)
    forecasts = [m for m in theirs if m["topic"] == "forecast" and m["payload"]["horizons"]]
    gaps = differences(ours, theirs)
    summary = f"{len(theirs)} messages, {len(forecasts)} forecasts, {len(gaps)} numbers, largest gap {max(gaps):.3g}"
    assert forecasts and max(gaps) <= TOLERANCE, summary
    print(f"ok: {paths[1].stem}: {summary}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
