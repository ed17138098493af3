"""The five houses, with their equipment, targets and climates. Never change one because of a controller's score."""

from datetime import datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

MINUTES_A_DAY = 1440
MINUTES = 11 * MINUTES_A_DAY
FIRST_DAYS = slice(0, 3 * MINUTES_A_DAY)
SCORED_DAYS = slice(FIRST_DAYS.stop, MINUTES)

FLOOR_M2 = 2000
FANS_M3_S = 135
FAN_WATTS_PER_M3_S = 126
FULL_WATTS = {
    "fan": FANS_M3_S * FAN_WATTS_PER_M3_S,
    "pad": 1 * FLOOR_M2,
    "heater": 400_000,
    "pipes": 320_000,
}
"""The power or the heat of all the devices of one kind together."""
BLOCKS_LIGHT = {"shade": 0.5, "screen": 0.4}

# The buildings, in GreenLight's names and units. What is not named keeps GreenLight's value, which is for glass.
FILM_TUNNELS = {
    "aCov": 2900,
    "hAir": 4.0,
    "hGh": 4.8,
    "aRoof": 1,  # GreenLight divides by this and by the next, so they cannot be 0
    "lPipe": 0.01,
    "hRf": 2e-4,
    "rhoRf": 920,
    "cPRf": 2300,
    "lambdaRf": 0.33,
    "tauRfFir": 0.25,
    "rhoRfFir": 0.1,
    "epsRfFir": 0.65,
}
VENLO_GLASS = {"aCov": 2600, "hAir": 5.0, "hGh": 5.8, "aRoof": 340}


class Place(NamedTuple):
    latitude: float
    longitude: float
    timezone: str


class Climate(NamedTuple):
    """Settings for `RandomWeather`.

    With this seed, they give the mean temperature, daily swing, dew point, sunshine and wind that were measured at the
    place over the same eleven days of the year. Where no wind was measured, it is 2 m/s.
    """

    seed: int
    first_day: str
    mean_temperature: float
    day_warming: float
    dryness: float
    cloudiness: float
    mean_wind: float


class Targets(NamedTuple):
    """Named as in the config."""

    heat_below: float
    temperature: float
    humidity: float
    average: float | None = None


class Case(NamedTuple):
    name: str
    place: Place
    climate: Climate
    soil_celsius: float
    building: dict[str, float]
    devices: tuple[str, ...]
    """The kind of each."""
    targets: Targets
    has_solar_sensor: bool = True

    @property
    def start(self) -> float:
        """Local midnight, in Unix seconds."""
        return datetime.fromisoformat(self.climate.first_day).replace(tzinfo=ZoneInfo(self.place.timezone)).timestamp()


ZACATECAS = Place(21.4, -103.1, "America/Mexico_City")
BLEISWIJK = Place(52.0, 4.5, "Europe/Amsterdam")
TUCSON = Place(32.3, -111.0, "America/Phoenix")
FOUR_FANS = ("fan",) * 4
TWO_HEATERS = ("heater",) * 2

CASES = {
    case.name: case
    for case in (
        Case(
            "highland",
            ZACATECAS,
            Climate(
                1, "2026-08-28", mean_temperature=26.9, day_warming=16.7, dryness=6.5, cloudiness=0.2, mean_wind=2.0
            ),
            soil_celsius=22,
            building=FILM_TUNNELS,
            devices=(*FOUR_FANS, "shade"),
            targets=Targets(heat_below=17, temperature=31, humidity=90),
        ),
        Case(
            "coast",
            BLEISWIJK,
            Climate(
                2, "2026-06-02", mean_temperature=17.3, day_warming=7.0, dryness=2.1, cloudiness=-1.1, mean_wind=4.4
            ),
            soil_celsius=17,
            building=FILM_TUNNELS,
            devices=(*FOUR_FANS, "shade"),
            targets=Targets(heat_below=10, temperature=25, humidity=90),
            has_solar_sensor=False,
        ),
        Case(
            "desert",
            TUCSON,
            Climate(
                3, "2026-04-05", mean_temperature=20.0, day_warming=22.8, dryness=24.6, cloudiness=-0.6, mean_wind=2.0
            ),
            soil_celsius=20,
            building=FILM_TUNNELS,
            devices=(*FOUR_FANS, "pad", "shade", *TWO_HEATERS),
            targets=Targets(heat_below=17, temperature=26, humidity=85),
        ),
        Case(
            "spring",
            BLEISWIJK,
            Climate(
                4, "2026-03-02", mean_temperature=7.8, day_warming=16.0, dryness=7.6, cloudiness=-4.0, mean_wind=3.2
            ),
            soil_celsius=15,
            building=FILM_TUNNELS,
            devices=(*FOUR_FANS, *TWO_HEATERS, "screen"),
            targets=Targets(heat_below=14, temperature=27, humidity=87, average=19.5),
        ),
        Case(
            "autumn",
            BLEISWIJK,
            Climate(
                5, "2026-10-16", mean_temperature=14.4, day_warming=23.6, dryness=1.7, cloudiness=-0.3, mean_wind=3.0
            ),
            soil_celsius=17,
            building=VENLO_GLASS,
            devices=("roof", "pipes", "screen"),
            targets=Targets(heat_below=15, temperature=27, humidity=87, average=20),
        ),
    )
}
