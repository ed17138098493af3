import numpy as np
import pytest

from greenhouse_edge import config
from greenhouse_edge.climate.sun import sun_height
from greenhouse_edge.house.envelope import HouseInputs
from greenhouse_edge.house.nameplates import building
from greenhouse_edge.house.simulation import DavisSensor, HouseSimulation
from tests.parts import NOON

SUNNY = HouseInputs(t_out=15, h_out=60, wind=2, radiation=500)


def after_an_hour(**levels):
    house = HouseSimulation(building(config.House()), t_in=20, h_in=70)
    for _ in range(60):
        house.minute(SUNNY._replace(**levels))
    return house


def test_a_house_of_plain_numbers_obeys_its_equipment():
    idle = after_an_hour()
    assert after_an_hour(extractors=1).t_in < idle.t_in - 3
    assert after_an_hour(curtain=1).t_in < idle.t_in - 1
    assert after_an_hour(heating=1).t_in > idle.t_in + 1
    assert after_an_hour(extractors=1).h_in < idle.h_in


def test_the_sensor_covers_two_thirds_of_a_step_in_its_lag_and_counts_as_a_davis_does():
    sensor = DavisSensor(lag_minutes=3)
    assert sensor.read(20, 60) == {"t_in": 20, "h_in": 60}
    *_, reported = (sensor.read(30, 80) for _ in range(3))
    assert reported == {"t_in": 26.33, "h_in": 73}  # 26.32 °C is 79.4 °F; 72.6 %


def test_the_sun_is_the_same_for_floats_and_arrays():
    times = NOON + 5000.0 * np.arange(40)
    one_by_one = [sun_height(time, 52.0, 4.5) for time in times.tolist()]
    assert all(type(height) is float for height in one_by_one)
    assert sun_height(times, 52.0, 4.5, np) == pytest.approx(one_by_one)
