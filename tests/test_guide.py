"""The example configs of docs/guide.md, each in a hot afternoon and a cold night."""

import json
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from greenhouse_edge.config import load_config
from tests.parts import greenhouse
from tests.scenarios.story import FLICKER

ROOT = Path(__file__).parents[1]
EXAMPLES = sorted((ROOT / "examples").glob("*.toml"))
MINUTES = 30  # enough for the motors to travel, and for every stage to start

# Both lie inside the heat and frost limits, so it is the example's targets that must move the equipment.
HOT = ("2026-07-15T14:00", {"t_in": 33, "h_in": 50, "t_out": 28, "h_out": 30, "wind": 2, "radiation": 800})
COLD = ("2027-01-15T01:00", {"t_in": 10, "h_in": 70, "t_out": 2, "h_out": 80, "wind": 2, "radiation": 0})

# The devices that end above 0. A wall, shade or screen is then drawn, and a vent open.
CASES = [
    ("fan-house", HOT, {"fan1", "fan2", "fan3", "fan4", "shade", "wall"}),
    ("fan-house", COLD, {"wall"}),
    ("pad-and-fan-house", HOT, {"fan1", "fan2", "fan3", "pad", "inlet"}),
    ("pad-and-fan-house", COLD, {"heater1", "heater2"}),
    ("heated-glasshouse", HOT, {"roof"}),
    ("heated-glasshouse", COLD, {"pipes", "screen"}),
]


def out_of_shadow_mode(example, folder):
    """A copy that switches, and has the broker's password beside it as on a Pi."""
    (folder / "mqtt-password").write_text("secret\n")
    text = example.read_text().replace("/etc/greenhouse/", "")
    assert "\nshadow = true" in text
    config = folder / "house1.toml"
    config.write_text(text.replace("\nshadow = true", "\nshadow = false"))
    return config


def polls(start, reading):
    for minute in range(MINUTES):
        flickering = {
            name: value and value - FLICKER[name.partition("_")[0]] * (minute % 2) for name, value in reading.items()
        }
        yield json.dumps({"time": (start + timedelta(minutes=minute)).isoformat(), **flickering}) + "\n"


@pytest.mark.parametrize(("house", "weather", "working"), CASES)
def test_the_right_equipment_answers(tmp_path, house, weather, working):
    config = out_of_shadow_mode(ROOT / f"examples/{house}.toml", tmp_path)
    local_time, reading = weather
    start = datetime.fromisoformat(local_time).replace(tzinfo=load_config(config).site.timezone)
    answers = greenhouse("simulate", "--config", config, input="".join(polls(start, reading)), check=True).stdout
    last = json.loads(answers.splitlines()[-1])
    assert (last["mode"], last["alarms"]) == ("feedback", [])
    assert {name for name, level in last["levels"].items() if level > 0} == working
    if "wall" in working:
        assert (last["levels"]["wall"] < 1) == ("fan1" in working), "the wall is open just when the fans draw"


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_each_example_is_in_the_guide_and_its_boards_can_be_set_up(tmp_path, example):
    assert f"(../examples/{example.name})" in (ROOT / "docs/guide.md").read_text()
    assert example.stem in {house for house, _, _ in CASES}
    config = out_of_shadow_mode(example, tmp_path)
    (tmp_path / "mqtt-password-devices").write_text("secret\n")
    set_up = greenhouse("device-setup", "--config", config, "--broker", "192.168.1.20", check=True).stdout
    assert all(device.topic in set_up for device in load_config(config).devices if device.dialect != "plain")
