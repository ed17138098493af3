"""How high the sun stands at the site."""

import math
from datetime import datetime

from astral import Observer
from astral.sun import elevation

from greenhouse_edge.config import Site


def daylight(site: Site, time: datetime) -> float:
    """The sine of the sun's elevation, and 0 at night. Without a position, the sun is up from 06:30 to 18:30."""
    if site.position:
        return max(math.sin(math.radians(elevation(Observer(*site.position), time))), 0)
    local = time.astimezone(site.timezone)
    return max(math.sin(math.pi * (local.hour + local.minute / 60 - 6.5) / 12), 0)
