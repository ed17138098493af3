import pytest

from tests.devices.house import House


@pytest.fixture
def house(tmp_path, mosquitto):
    mosquitto.start("allow_anonymous true", "set_tcp_nodelay true")
    house = House(tmp_path, mosquitto.port)
    yield house
    house.close()


@pytest.fixture(params=["tasmota", "esphome", "shelly"])
def dialect(request):
    return request.param
