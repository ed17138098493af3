"""`greenhouse device-setup`, and the config keys behind it."""

import pytest

from greenhouse_bridge.actuators import SafeState
from greenhouse_edge.config import load_config
from greenhouse_edge.system.errors import UserError
from tests.devices.esphome import ESPHome
from tests.devices.house import device, device_setup, fans, table, wall
from tests.devices.tasmota import Tasmota
from tests.parts import write_config

BROKER = ("--broker", "pi.example")


@pytest.fixture
def installed(tmp_path):
    """Writes a config whose broker is as the installer leaves it."""

    def installed(*tables):
        config = write_config(tmp_path, 1883, *tables)
        config.write_text(config.read_text().replace("[mqtt]", '[mqtt]\nusername = "greenhouse"\npassword = "ours"'))
        (tmp_path / "mqtt-password-devices").write_text("theirs\n")
        return config

    return installed


def test_a_tasmota_board_is_given_the_broker_its_login_and_its_topic(installed):
    setup = device_setup(installed(fans("tasmota", 4), wall("tasmota", travel_seconds=95)), *BROKER).stdout
    settings = Tasmota(None, setup).flash
    keys = ("mqtthost", "mqttport", "mqttuser", "mqttpassword", "topic", "shutterrelay1", "shutteropenduration1")
    assert [settings[key] for key in keys] == ["pi.example", "1883", "devices", "theirs", "board", "5", "95"]
    assert "Interlock 5,6;" in setup
    assert "ours" not in setup


def test_an_esphome_file_has_the_pins_but_no_password(installed):
    config = installed(fans("esphome", 2), wall("esphome", pins=[25, 4], active_low=True))
    setup = device_setup(config, *BROKER, "wall").stdout
    node = ESPHome(None, setup)
    assert [node.mqtt[key] for key in ("broker", "username", "password")] == [
        "pi.example",
        "devices",
        "secret mqtt_password",
    ]
    pins = [(switch["pin"]["number"], switch["pin"]["inverted"]) for switch in node.config["switch"]]
    assert pins == [("GPIO26", False), ("GPIO27", False), ("GPIO25", True), ("GPIO4", True)]
    assert "theirs" not in setup


def test_names_stay_text(installed, dialect):
    keys = device(dialect, "a\nPower1 1\n\"b': ü") | ({"entity": 'Lüfter: "1"'} if dialect == "esphome" else {})
    setup = device_setup(installed(table("fans", **keys)), *BROKER).stdout
    assert "\nPower1" not in setup
    if dialect == "esphome":
        assert list(ESPHome(None, setup).named) == ["l__fter___1_"]


def test_a_full_tasmota_board_holds_its_safe_state(house):
    house.configure(fans("tasmota", 8))
    board = house.install("tasmota", relays=8)
    house.safe = {"extractors": SafeState(0.9, 3600, 1)}
    house.start()
    house.run(60)
    house.stop()
    house.run(600)
    assert len(board.running) == 7
    house.run(3600)
    assert len(board.running) == 8


@pytest.mark.parametrize(
    ("tables", "arguments", "cause"),
    [
        ([fans("tasmota", 1)], [], "--broker"),
        ([fans("tasmota", 1)], ["--broker", "pi; Reset 1"], "host name or address alone"),
        ([fans("tasmota", 1)], [*BROKER, "--user", "a;Power1 1"], "MqttUser cannot"),
        ([fans("tasmota", 1)], [*BROKER, "--password-file", "missing"], "cannot read the password"),
        ([fans("tasmota", 1)], [*BROKER, "bord"], "did you mean 'board'"),
        ([fans("tasmota", 1, "a;b")], BROKER, "a Tasmota topic is"),
        ([fans("tasmota", 9)], BROKER, "second board"),
        ([fans("tasmota", 1), wall("tasmota", first_relay=1)], BROKER, "'board1' and 'wall' both use relay 1"),
        ([wall("tasmota", channel=2)], BROKER, "no gap"),
        ([wall("tasmota", travel_seconds=400)], BROKER, "from 1 to 240"),
        ([wall("esphome", pins=[25])], BROKER, "two pins"),
        ([wall("esphome", pins=[25, 25])], BROKER, "two pins"),
        ([fans("esphome", 15)], BROKER, "set its `pins`"),
        ([table("fans", name="a", dialect="plain", topic="a")], BROKER, "no Tasmota, ESPHome or Shelly device"),
    ],
)
def test_what_a_board_cannot_do_is_refused_with_the_cause(installed, tables, arguments, cause):
    result = device_setup(installed(*tables), *arguments)
    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in result.stderr


def test_tasmota_is_not_set_up_without_its_password(installed, tmp_path):
    config = installed(fans("tasmota", 1))
    (tmp_path / "mqtt-password-devices").unlink()
    assert "sudo or --password-file" in device_setup(config, *BROKER).stderr


@pytest.mark.parametrize(
    "keys",
    [
        device("esphome", "fan", topic="greenhouse"),
        device("tasmota", "fan", topic="greenhouse") | {"full_topic": "%topic%/%prefix%/"},
        {"name": "fan", "dialect": "plain", "topic": "plc/set", "state_topic": "homeassistant/fan"},
    ],
)
def test_a_topic_that_the_installed_broker_would_drop_is_refused(installed, tmp_path, keys):
    with pytest.raises(UserError, match="the broker keeps devices out of"):
        load_config(installed(table("fans", **keys)))
    assert load_config(write_config(tmp_path, 1883, table("fans", **keys))).fans  # a broker of the owner's own


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"dialect": "tasmotta"}, "did you mean 'tasmota'"),
        ({"dialect": "tasmota", "full_topic": "%topic%/"}, "needs %prefix%"),
        ({"dialect": "tasmota", "full_topic": "%prefix%/%hostname%/"}, "in full"),
        ({"dialect": "tasmota", "pins": [4]}, "pins belongs to the esphome dialect"),
        ({"dialect": "shelly", "kind": "variable"}, "cannot set a speed"),
        ({"dialect": "plain", "safe_topic": "a"}, "safe_topic must differ"),
    ],
)
def test_a_dialect_checks_its_own_keys(installed, keys, cause):
    with pytest.raises(UserError, match=cause):
        load_config(installed(table("fans", name="a", topic="a", **keys)))
