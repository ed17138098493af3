"""The quantities that are measured: our unit for each, and the units that users' files and topics come in."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from greenhouse_bridge.davis.fields import M_S_PER_MPH
from greenhouse_edge.climate.air import Number


class Conversion(NamedTuple):
    """From another unit to ours: multiply, then add."""

    factor: float = 1.0
    shift: float = 0.0


SAME_AS_OURS = Conversion()
# How others write each unit: in lower case, without punctuation, and with "pct" for the sign.
_SPELLINGS = {
    "C": "(deg(rees?)?)?c|celsius",
    "F": "(deg(rees?)?)?f|fahrenheit",
    "m/s": "mp?s|met(er|re)s(per)?sec(ond)?",
    "km/h": "kmh|kph",
    "mph": "mph|mih",
    "knots": "k(no)?ts?|kn",
    "%": "pct(r?h|open|closed|drawn)?|rh(pct)?|percent|0100",
    "W/m2": "wm2",
    "mm/h": "mmhr?",
    "cm/h": "cmhr?",
    "in/h": "inhr?",
    "fraction": "01|fraction|open",
    "kPa": "kpa",
}


@dataclass(frozen=True)
class Quantity:
    """What the variables of one unit have in common."""

    symbol: str
    """Our unit, as people read it."""
    metric_unit: str
    """The same, as the end of a Prometheus name."""
    device_class: str | None = None
    """Home Assistant's."""
    other_units: Mapping[str, Conversion] = field(default_factory=dict)
    shown_decimals: int = 0
    kept_decimals: int = 2
    rounding_error: float = 0.51
    """Two records of one value can differ by this much, when one has been rounded in another unit."""
    spelling: str = ""
    """Our unit in a config or an option, if that is not the symbol."""

    @property
    def units(self) -> dict[str, Conversion]:
        """All that are accepted, beginning with ours."""
        return {self.spelling or self.symbol: SAME_AS_OURS, **self.other_units}

    def unit_written_as(self, text: str) -> str | None:
        """The one of `units` that someone else's spelling means."""
        bare = re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).casefold().replace("%", "pct"))
        return next((unit for unit in self.units if re.fullmatch(_SPELLINGS[unit], bare)), None)

    def converted(self, value: Number, unit: str | None) -> Number:
        """In our unit. None stands for ours."""
        conversion = self.units[unit] if unit else SAME_AS_OURS
        return value * conversion.factor + conversion.shift

    def shown(self, value: float) -> str:
        return f"{value:.{self.shown_decimals}f} {self.symbol}".rstrip()


TEMPERATURE = Quantity(
    "°C",
    spelling="C",
    metric_unit="celsius",
    device_class="temperature",
    other_units={"F": Conversion(factor=1 / 1.8, shift=-32 / 1.8)},
    shown_decimals=1,
    rounding_error=0.11,
)
HUMIDITY = Quantity("%", metric_unit="percent", device_class="humidity")
# As a "pressure", Home Assistant would show it in psi. Growers everywhere give VPD in kPa.
PRESSURE = Quantity("kPa", metric_unit="kilopascals", shown_decimals=2, kept_decimals=3)
SPEED = Quantity(
    "m/s",
    metric_unit="meters_per_second",
    device_class="wind_speed",
    other_units={"km/h": Conversion(1 / 3.6), "mph": Conversion(M_S_PER_MPH), "knots": Conversion(1852 / 3600)},
    shown_decimals=1,
    rounding_error=0.11,
)
IRRADIANCE = Quantity("W/m²", spelling="W/m2", metric_unit="watts_per_square_meter", device_class="irradiance")
RAIN_RATE = Quantity(
    "mm/h",
    metric_unit="millimeters_per_hour",
    device_class="precipitation_intensity",
    other_units={"in/h": Conversion(25.4), "cm/h": Conversion(10)},
    shown_decimals=1,
)
LEVEL = Quantity(
    "",
    spelling="fraction",
    metric_unit="ratio",
    other_units={"%": Conversion(0.01)},
    shown_decimals=2,
    kept_decimals=3,
    rounding_error=0.011,
)
SWITCH_WORDS = {"on": 1.0, "off": 0.0, "true": 1.0, "false": 0.0}
WEEWX_UNITS = {
    1: {TEMPERATURE.symbol: "F", SPEED.symbol: "mph", RAIN_RATE.symbol: "in/h"},
    16: {TEMPERATURE.symbol: "C", SPEED.symbol: "km/h", RAIN_RATE.symbol: "cm/h"},
    17: {TEMPERATURE.symbol: "C", SPEED.symbol: "m/s", RAIN_RATE.symbol: "mm/h"},
}
"""By weewx's `usUnits`, and then by the symbol of our own unit."""
