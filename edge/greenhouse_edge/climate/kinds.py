"""The kinds of equipment. This table drives the config, messages, requests, limits, storage and the displays.

All the devices of one kind share one *output*: a level from 0 to 1 that the rules decide for them together.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Literal

Output = str
"""A key of KINDS."""
Levels = dict[Output, float]
Effect = Literal["extracts", "opens", "admits", "heats", "evaporates", "shades", "insulates"]

STATES: Mapping[Effect, tuple[str, str]] = {
    **dict.fromkeys(("extracts", "heats", "evaporates"), ("off", "on")),
    **dict.fromkeys(("opens", "admits"), ("closed", "open")),
    **dict.fromkeys(("shades", "insulates"), ("not drawn", "drawn")),
}
"""The words for equipment at rest, and at work."""
NARROWEST = 0.1  # of a wall or vent: however bad the weather, a house that is too warm gets this much


@dataclass(frozen=True)
class Kind:
    label: str
    table: str
    """Its list in the config, such as `fans`."""
    types: tuple[str, ...]
    """The values of `kind` in that list which mean it."""
    effect: Effect
    full: str = "on"
    """What a level of 1 means."""
    rest: float = 0.0
    """Its level in a shut house, with nothing running."""
    storm: float | None = None
    heat: float | None = None
    frost: float | None = None
    """The level that each hard limit sets. None leaves it to the other rules."""
    blind: float | None = None
    """Its level without an inside temperature. None leaves it to the evidence."""
    unattended: float | None = None
    """Its level when the controller has stopped. None makes it follow the weather."""
    open_to_sky: bool = False
    """Rain falls through it, and a gust can tear it off."""
    variable: str | None = None
    """The column of the history that it gives, unless a kind before it in the table is fitted and gives that."""

    def working(self, level: float) -> float:
        """How far it is from rest: a side wall works by opening, which is a level of 0. It is its own inverse."""
        return round(1 - level, 6) if self.rest else level

    @property
    def work(self) -> str:
        """What `working` measures, as the name of a chart or a column."""
        return f"{self.label} {STATES[self.effect][1]}"

    def state(self, level: float) -> str:
        """In words that cannot be taken the wrong way round, such as "off" or "40 % open"."""
        idle, working = STATES[self.effect]
        percent = round(100 * self.working(level))
        return {0: idle, 100: working}.get(percent, f"{percent} % {working}")


KINDS: Mapping[Output, Kind] = {
    "extractors": Kind("Extractors", "fans", ("relay", "variable"), "extracts", heat=1, frost=0, variable="vent"),
    "curtain": Kind("Shade", "curtains", ("shade",), "shades", "drawn", storm=0, heat=1, variable="curtain"),
    "side_curtain": Kind("Side walls", "curtains", ("side",), "opens", "closed", rest=1, storm=1, heat=0, frost=1),
    "roof": Kind(
        "Roof vents", "vents", ("roof",), "opens", "open", storm=0, heat=1, frost=0, open_to_sky=True, variable="vent"
    ),
    "inlet": Kind("Inlets", "vents", ("inlet",), "admits", "open", storm=0, frost=0),
    "heating": Kind(
        "Heating", "heaters", ("relay", "variable", "pipes"), "heats", heat=0, frost=1, unattended=0, variable="heating"
    ),
    "screen": Kind("Energy screen", "curtains", ("energy",), "insulates", "drawn", heat=0, frost=1, variable="curtain"),
    "pad": Kind("Pad", "coolers", ("pad",), "evaporates", heat=1, frost=0),
    # Without a humidity to stop it, fog would soak the crop.
    "fog": Kind("Fog", "coolers", ("fog",), "evaporates", frost=0, blind=0, unattended=0),
}
ALWAYS_DECIDED = ("extractors", "curtain", "side_curtain")
"""These are published whether or not they are fitted, for owners who switch their equipment themselves."""


def at_rest() -> Levels:
    return {output: kind.rest for output, kind in KINDS.items()}


@cache
def with_effect(*effects: Effect) -> tuple[Output, ...]:
    return tuple(output for output, kind in KINDS.items() if kind.effect in effects)


def output_of(table: str, type_name: str) -> Output:
    return next(output for output, kind in KINDS.items() if kind.table == table and type_name in kind.types)


def types_in(table: str) -> list[str]:
    return [type_name for kind in KINDS.values() if kind.table == table for type_name in kind.types]
