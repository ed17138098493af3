"""Our controller, as a grower would install it: the real command, and a config with only what a grower knows."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from greenhouse_edge.climate.numbers import MINUTE
from tests.benchmarks.control.cases import BLOCKS_LIGHT, FLOOR_M2, FULL_WATTS, Case

COMMAND = Path(sys.executable).with_name("greenhouse")
PRICES = {"heat_kwh": 0.06, "power_kwh": 0.25}
LIST_AND_KIND = {
    "fan": ("fans", "relay"),
    "pad": ("coolers", "pad"),
    "heater": ("heaters", "relay"),
    "pipes": ("heaters", "pipes"),
    "roof": ("vents", "roof"),
    "shade": ("curtains", "shade"),
    "screen": ("curtains", "energy"),
}
ALARMS_ABOUT_FAULTS = ("stale_sensor", "swapped_sensors", "sensors_disagree", "doubtful_sensor", "no_effect")


class Ours:
    """Call it once a minute. It keeps each minute's mode, and its alarms about sensors and equipment."""

    def __init__(self, case: Case, process: subprocess.Popen[str]) -> None:
        self._start, self._names, self._process = case.start, device_names(case), process
        self.modes: list[str] = []
        self.alarms: list[list[str]] = []
        self.cpu_seconds = 0.0

    def __call__(self, minute: int, reading: dict[str, float]) -> list[float]:
        time = datetime.fromtimestamp(self._start + MINUTE * minute, UTC).isoformat()
        print(json.dumps({"time": time} | reading), file=self._process.stdin, flush=True)
        line = self._process.stdout.readline()
        if not line:
            raise ChildProcessError(f"`greenhouse simulate` stopped at minute {minute}")
        answer = json.loads(line)
        self.modes.append(answer["mode"])
        self.alarms.append([name for name in answer["alarms"] if name.startswith(ALARMS_ABOUT_FAULTS)])
        return [answer["levels"][name] for name in self._names]


@contextmanager
def started(case: Case, plan: bool) -> Iterator[Ours]:
    """The CPU time is known once it has ended."""
    before = _cpu_seconds_of_children()
    with TemporaryDirectory() as folder:
        path = Path(folder, "house.toml")
        path.write_text(config(case, plan, state_dir=folder))
        command = [COMMAND, "simulate", "--config", path]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
            ours = Ours(case, process)
            yield ours
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    ours.cpu_seconds = _cpu_seconds_of_children() - before


def device_names(case: Case) -> list[str]:
    return [f"{kind}{number}" for number, kind in enumerate(case.devices)]


def config(case: Case, plan: bool, state_dir: str) -> str:
    tables = [
        _table("[site]", {"name": case.name, "state_dir": state_dir} | case.place._asdict()),
        _table("[house]", {"floor_m2": FLOOR_M2, "volume_m3": FLOOR_M2 * case.building["hGh"]}),
        _table("[prices]", PRICES),
        _table("[control]", case.targets._asdict() | ({} if plan else {"plan": False})),
    ]
    for name, kind in zip(device_names(case), case.devices, strict=True):
        listed_in, called = LIST_AND_KIND[kind]
        kilowatts = FULL_WATTS[kind] / 1000 / case.devices.count(kind) if kind in FULL_WATTS else None
        device = {"name": name, "kind": called, "dialect": "plain", "topic": name}
        tables.append(
            _table(f"[[{listed_in}]]", device | {"kilowatts": kilowatts, "blocks_light": BLOCKS_LIGHT.get(kind)})
        )
    return "\n".join(tables)


def _table(heading: str, values: dict[str, Any]) -> str:
    return (
        heading + "\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in values.items() if value is not None)
    )


def _cpu_seconds_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system
