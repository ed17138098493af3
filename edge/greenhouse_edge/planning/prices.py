"""What things are worth, in *cents*: the money in which a kWh of heat usually costs 6, and one of power 25.

A grower gives prices in any currency. Only their ratio is used, so time outside the bounds weighs the same everywhere.
"""

from statistics import geometric_mean
from typing import NamedTuple

from greenhouse_edge.config.equipment import Prices

USUAL_HEAT_KWH = 6.0
USUAL_POWER_KWH = 25.0
CHEAPEST_SHARE = 0.2  # of the usual: free heat is still no reason to run a heater for nothing

# Each is for one m² of floor.
START_OR_MOVE = 0.005
LIGHT_MJ = 0.3
CELSIUS_HOUR = 0.3  # outside the band
CELSIUS_GROWTH = 0.05  # each degree out makes the next one dearer by this share
HUMID_PERCENT_HOUR = 0.03
WET_FROM_PERCENT = 95  # dew settles on the coldest leaves, so each per cent more costs this too:
WET_PERCENT_HOUR = 0.15
UNDER_AVERAGE_CELSIUS_DAY = 3.0


class EnergyPrices(NamedTuple):
    heat_kwh: float
    power_kwh: float


def in_cents(prices: Prices) -> EnergyPrices:
    given_and_usual = ((prices.heat_kwh, USUAL_HEAT_KWH), (prices.power_kwh, USUAL_POWER_KWH))
    one_cent = geometric_mean([given / usual for given, usual in given_and_usual if given] or [1])
    return EnergyPrices(
        *(usual if given is None else max(given / one_cent, CHEAPEST_SHARE * usual) for given, usual in given_and_usual)
    )
