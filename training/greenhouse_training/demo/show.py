"""`greenhouse demo`: paces the rig and shows it."""

import logging
import math
import time
from collections import deque
from contextlib import ExitStack
from pathlib import Path

from rich.console import Console
from rich.live import Live

from greenhouse_edge.climate.numbers import MINUTE
from greenhouse_edge.climate.variables import WINDOW_STEPS
from greenhouse_edge.importing.reader import read_history
from greenhouse_edge.system.errors import log
from greenhouse_training.demo import view
from greenhouse_training.demo.rig import Minute, Rig
from greenhouse_training.demo.worlds import RecordedHouse, SimulatedHouse

SPARKLINE_MARKS = 44


def show(history: Path | None, seconds: float | None, speed: float, record: Path | None) -> None:
    world = RecordedHouse(read_history(history)) if history else SimulatedHouse()
    console = Console()
    log.setLevel(logging.ERROR)  # the view shows the services' troubles
    with ExitStack() as stack:
        rig = Rig(world, stack, record)
        zone, broker = rig.config.site.timezone, rig.config.mqtt
        source = f"{history.name} (a recording: it ignores the commands)" if history else "a simulated house"
        footer = (
            f"Emulated consoles in {source}, {speed:g} times as fast. Ctrl-C stops.\n"
            f"The page: {rig.page}   Its password: {rig.password}\n"
            f"MQTT: {broker.host}:{broker.port}, greenhouse/demo/#"
        )
        live = stack.enter_context(Live(console=console, refresh_per_second=8)) if console.is_terminal else None
        if not live:
            print(footer, flush=True)
        marks: deque[Minute] = deque(maxlen=SPARKLINE_MARKS)
        due = time.monotonic()
        end = due + (seconds or math.inf)
        for minute in rig.minutes():
            if minute.forecast.issued_at == minute.reading.time:
                marks.append(minute)
                if not live:
                    print(view.line(minute, zone), flush=True)
            if live:
                live.update(view.screen(marks, minute, zone, footer))
            is_filling = minute.forecast.quality == "filling" and len(marks) < WINDOW_STEPS  # that is not waited for
            due = max(due + (0 if is_filling else MINUTE / speed), time.monotonic())
            time.sleep(max(min(due, end) - time.monotonic(), 0))
            if due >= end:
                break
