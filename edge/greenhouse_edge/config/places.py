"""The places in the config that hold targets, and the config as it is with the grower's changes to them."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from greenhouse_edge.climate.units import HUMIDITY, PRESSURE, TEMPERATURE, Quantity
from greenhouse_edge.config.control import Control
from greenhouse_edge.config.targets import Period, Season, Targets

BASE = "base"


class Target(NamedTuple):
    """How one key of the targets is shown."""

    label: str
    quantity: Quantity


TARGET_KEYS = {
    "heat_below": Target("Heat below", TEMPERATURE),
    "temperature": Target("Cool above", TEMPERATURE),
    "humidity": Target("Dry above", HUMIDITY),
    "vpd": Target("Lowest VPD", PRESSURE),
    "average": Target("Three-day average", TEMPERATURE),
}
MEASURES_OF_MOISTURE = ("humidity", "vpd")

Changes = dict[str, dict[str, float]]
"""By the id of the place, and then by target."""


class Place(NamedTuple):
    """`[control]` itself, a season, or a period of either."""

    season: Season | None = None
    period: Period | None = None

    @property
    def id(self) -> str:
        """It goes by the starts, and so survives a change of order in the file."""
        season = [f"season {self.season.start:%m-%d}"] if self.season else []
        period = [f"period {self.period.start}"] if self.period else []
        return " ".join(season + period) or BASE

    @property
    def name(self) -> str:
        if self.season is None:
            return f"From {self.period.start}" if self.period else "Usual targets"
        start, end = self.season.start, self.season.end
        dates = f"{start.day} {start:%B} to {end.day} {end:%B}"
        return f"{dates}, from {self.period.start}" if self.period else dates

    def own_targets(self, settings: Control) -> dict[str, float]:
        """Those that its table sets itself."""
        table = self.period or self.season or settings
        return table.model_dump(include=set(TARGET_KEYS), exclude_none=True)

    def is_overruled_in(self, settings: Control, target: str) -> bool:
        """Whether each period under it sets this target itself."""
        periods = [] if self.period else settings.plan_in(self.season).periods
        its_kind = set(displaced_by([target]))
        return bool(periods) and all(its_kind & Place(period=each).own_targets(settings).keys() for each in periods)


def places_of(settings: Control) -> dict[str, Place]:
    places = []
    for season in (None, *settings.seasons):
        places += [Place(season, period) for period in (None, *(season or settings).periods)]
    return {place.id: place for place in places}


def displaced_by(targets: Iterable[str]) -> list[str]:
    """Each target displaces its own earlier value, and either measure of moisture displaces both."""
    named = list(targets)
    return [*named, *MEASURES_OF_MOISTURE] if set(named) & set(MEASURES_OF_MOISTURE) else named


def everywhere(settings: Control, wish: Mapping[str, float | None]) -> dict[str, dict[str, float | None]]:
    """For each place, what makes these targets hold all day and all year. None leaves a target to the file."""
    wishes = {}
    for id_, place in places_of(settings).items():
        own = displaced_by(place.own_targets(settings))
        wishes[id_] = {target: value if id_ == BASE or target in own else None for target, value in wish.items()}
    return wishes


def amended(settings: Control, changes: Mapping[str, Mapping[str, float]]) -> Control:
    """The hard limits stay where the file put them. The result has not been checked."""

    def changed[Table: Targets](table: Table, place: Place, **more: object) -> Table:
        own = changes.get(place.id, {})
        return table.model_copy(update=dict.fromkeys(displaced_by(own)) | dict(own) | more)

    def periods(season: Season | None) -> list[Period]:
        return [changed(period, Place(season, period)) for period in (season or settings).periods]

    seasons = [changed(season, Place(season), periods=periods(season)) for season in settings.seasons]
    return changed(settings, Place(), periods=periods(None), seasons=seasons, given_frost_limit=settings.frost_limit)
