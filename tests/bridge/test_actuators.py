import pytest

from greenhouse_bridge.actuators import ESPHome, Plain, Tasmota


@pytest.mark.parametrize(
    ("port", "level", "commands", "answers"),
    [
        (Tasmota("relay", "t", 2), 1, {"cmnd/t/POWER2": "ON"}, {"stat/t/RESULT": '{"POWER2":"ON"}'}),
        (Tasmota("relay", "t", 1), 0, {"cmnd/t/POWER1": "OFF"}, {"stat/t/RESULT": '{"POWER":"OFF"}'}),
        (Tasmota("variable", "t", 1), 0.4, {"cmnd/t/Dimmer": "40"}, {"stat/t/RESULT": '{"POWER":"ON","Dimmer":40}'}),
        (Tasmota("variable", "t", 1), 0, {"cmnd/t/Dimmer": "0"}, {"tele/t/STATE": '{"POWER":"OFF","Dimmer":40}'}),
        (
            Tasmota("curtain", "t", 1),
            0.75,
            {"cmnd/t/ShutterPosition1": "25"},
            {"tele/t/SENSOR": '{"Shutter1":{"Position":25,"Direction":0}}', "stat/t/RESULT": '{"Event":"Done"}'},
        ),
        (ESPHome("relay", "p", "f"), 1, {"p/switch/f/command": "ON"}, {"p/switch/f/state": "ON"}),
        (
            ESPHome("variable", "p", "f"),
            0.4,
            {"p/fan/f/speed_level/command": "40", "p/fan/f/command": "ON"},
            {"p/fan/f/state": "ON", "p/fan/f/speed_level/state": "40"},
        ),
        (ESPHome("curtain", "p", "c"), 1, {"p/cover/c/position/command": "0"}, {"p/cover/c/position/state": "0"}),
        (Plain("variable", "plc/set", "plc/is", 100), 0.35, {"plc/set": "35"}, {"plc/is": "35.0"}),
    ],
)
def test_commands_and_answers(port, level, commands, answers):
    assert dict(port.command(level)) == commands
    assert port.level is None
    for topic, text in answers.items():
        assert topic in port.topics()
        port.hear(topic, text)
    assert port.level == level


def test_a_retained_state_does_not_count_while_the_device_is_gone():
    port = ESPHome("relay", "p", "f")
    port.hear("p/status", "offline")
    port.hear("p/switch/f/state", "ON")
    assert port.level is None


@pytest.mark.parametrize("junk", ["", "nan", "1e999", "[", "[" * 9000, "7", '{"POWER":[]}', '{"Shutter1":3}', "null"])
def test_junk_is_no_position(junk):
    for port in (Tasmota("relay", "t", 1), Tasmota("curtain", "t", 1), Plain("relay", "a", "b")):
        port.hear(port.topics()[0], junk)
        assert port.level is None
