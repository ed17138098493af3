"""The demo on a terminal, or as plain lines."""

from collections.abc import Sequence
from zoneinfo import ZoneInfo

from rich.console import Group
from rich.panel import Panel
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from greenhouse_edge.climate.variables import WINDOW_STEPS
from greenhouse_training.demo.rig import Minute

SHOWN_MINUTES = (5, 15, 30, 60)
BLOCKS = "▁▂▃▄▅▆▇█"


def _number(value: float | None, unit: str, digits: int = 0) -> str:
    return f"{'--' if value is None else format(value, f'.{digits}f')} {unit}"


def _air(celsius: float | None, humidity: float | None) -> str:
    return f"{_number(celsius, '°C', 1)} {_number(humidity, '%')}"


def _weather(minute: Minute) -> str:
    reading = minute.reading
    return (
        f"{_air(reading.t_out, reading.h_out)} {_number(reading.wind, 'm/s', 1)} {_number(reading.radiation, 'W/m²')}"
    )


def _quality(minute: Minute) -> str:
    forecast = minute.forecast
    return f"filling {forecast.window_steps}/{WINDOW_STEPS}" if forecast.quality == "filling" else forecast.quality


def _why(minute: Minute) -> str:
    decision, plan = minute.decision, minute.plan
    return decision.reason if plan.steps else f"{decision.reason}\nNo plan: {plan.reason}"


def _sparkline(values: Sequence[float | None], unit: str) -> str:
    known = [value for value in values if value is not None]
    if not known:
        return ""
    low, high = min(known), max(known)
    bars = (" " if x is None else BLOCKS[round((x - low) / max(high - low, 1) * (len(BLOCKS) - 1))] for x in values)
    return f"{''.join(bars)} {low:.0f} to {high:.0f} {unit}"


def line(minute: Minute, zone: ZoneInfo) -> str:
    reading, decision = minute.reading, minute.decision
    ahead = next((_air(h.t_in, h.h_in) for h in minute.forecast.horizons if h.minutes == 30), "--")
    return (
        f"{reading.time.astimezone(zone):%Y-%m-%d %H:%M} | inside {_air(reading.t_in, reading.h_in)}"
        f" | outside {_weather(minute)} | forecast +30 min {ahead} ({_quality(minute)})"
        f" | extractors {decision.extractors:.0%} curtain {decision.curtain:.0%}"
        f" heating {decision.levels['heating']:.0%} ({decision.mode})"
    )


def screen(marks: Sequence[Minute], minute: Minute, zone: ZoneInfo, footer: str) -> Group:
    reading, decision = minute.reading, minute.decision
    now = Table.grid(padding=(0, 2))
    now.add_row("Inside", Text(_air(reading.t_in, reading.h_in), style="bold"))
    now.add_row("Outside", _weather(minute))
    now.add_row("Temperature", Text(_sparkline([mark.reading.t_in for mark in marks], "°C"), style="red"))
    now.add_row("Humidity", Text(_sparkline([mark.reading.h_in for mark in marks], "%"), style="blue"))

    ahead = Table("In", "°C", "90 % band", "%", "90 % band", box=None)
    for h in minute.forecast.horizons:
        if h.minutes in SHOWN_MINUTES:
            bands = f"{h.t_in_low:.1f} to {h.t_in_high:.1f}", f"{h.h_in_low:.0f} to {h.h_in_high:.0f}"
            ahead.add_row(f"{h.minutes} min", f"{h.t_in:.1f}", bands[0], f"{h.h_in:.0f}", bands[1])

    actuators = Table.grid(padding=(0, 2))
    for name, device in minute.actuators.devices.items():
        actuators.add_row(name.capitalize(), ProgressBar(1, device.commanded, width=40), f"{device.commanded:.0%}")
    return Group(
        Panel(now, title=f"Readings, {reading.time.astimezone(zone):%a %d %b %H:%M}", title_align="left"),
        Panel(ahead, title=f"Forecast: {_quality(minute)}", title_align="left"),
        Panel(Group(actuators, Text(_why(minute))), title=f"Control: {decision.mode}", title_align="left"),
        Text(footer, style="dim"),
    )
