"""Both services against a real Home Assistant. `make prove-home-assistant` installs one and runs this."""

import json
import os
import re
import subprocess
from datetime import datetime
from pathlib import Path

import pytest

from greenhouse_edge.messages import Decision
from tests.parts import eventually, free_port
from tests.running_site import FAN, NASTY

EQUIPMENT = f"""{FAN}
[[heaters]]
name = "burner"
dialect = "plain"
topic = "burner"
[[vents]]
name = "ridge"
kind = "roof"
dialect = "plain"
topic = "ridge"
[control]
temperature = 25
heat_below = 15
"""


class HomeAssistant:
    def __init__(self, folder, site, broker_port, units):
        self._site, self.log = site, folder / "home-assistant.log"
        arguments = [Path(__file__).with_name("host.py"), folder, broker_port, free_port(), units]
        self._command = [os.environ["HOME_ASSISTANT_PYTHON"], "-I", *map(str, arguments)]

    def start(self):
        self._process = subprocess.Popen(self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def stop(self):
        self._process.communicate(timeout=60)

    def entities(self, **call):
        """By their names, without the device's."""
        self._site.settle()
        print(json.dumps(call), file=self._process.stdin, flush=True)
        states = json.loads(self._process.stdout.readline())
        return {state["friendly_name"].removeprefix("Greenhouse house1 "): state for state in states}

    def awaits(self, name, pattern):
        """Its state and unit, as the user sees them."""

        def shown():
            entity = self.entities().get(name, {})
            return f"{entity.get('state')} {entity.get('unit_of_measurement', '')}".strip()

        try:
            eventually(lambda: re.fullmatch(pattern, shown()))
        except AssertionError:
            pytest.fail(f"{name} is {shown()!r}, not {pattern!r}")

    def sets(self, name, value):
        self.entities(domain="number", service="set_value", data={"entity_id": self._id(name), "value": value})

    def presses(self, name):
        self.entities(domain="button", service="press", data={"entity_id": self._id(name)})

    def _id(self, name):
        return self.entities()[name]["id"]


@pytest.fixture
def site(site_with):
    return site_with(EQUIPMENT)


@pytest.fixture
def assistant(request, tmp_path, site, mosquitto):
    """It starts after the services, as it does after a power cut. It must never complain of what they send."""
    site.marks(30)  # by then, forecasts have been scored
    site.minutes(1, t_in=25)
    assistant = HomeAssistant(tmp_path / "assistant", site, mosquitto.port, getattr(request, "param", "metric"))
    assistant.start()
    try:
        assistant.awaits("Control rule", "feedback")
        yield assistant
    finally:
        assistant.stop()
    assert not re.findall(r"(?:WARNING|ERROR).*homeassistant\.(?:components|helpers).*", assistant.log.read_text())


def test_every_entity_that_is_described_appears(site, assistant):
    described = json.loads(site.subscriber.texts("/homeassistant/device/greenhouse_house1/config")[-1])["components"]
    site.marks(1)
    assistant.awaits(NASTY, r"100(\.0)? %")
    entities = assistant.entities()
    assert entities.keys() == {component["name"] for component in described.values()}
    assert [name for name, entity in entities.items() if entity["state"] == "unavailable"] == []


@pytest.mark.parametrize(
    ("assistant", "unit", "degrees", "warmer"),
    [("metric", "°C", 25, 27), ("us_customary", "°F", 77, 80.6)],
    indirect=["assistant"],
)
def test_units_are_right_in_both_directions(site, assistant, unit, degrees, warmer):
    assistant.awaits("Inside temperature", rf"{degrees}(\.0\d*)? {unit}")
    assistant.awaits("VPD", r"[01]\.\d+ kPa")
    assistant.awaits("Target", rf"{degrees}(\.0)? {unit}")
    assistant.sets("Target", warmer)
    assistant.awaits("Targets differ from the config file", "on")
    assert site.run.latest.get(Decision).target_t_in == pytest.approx(27, abs=0.01)
    assistant.presses("Undo the last change of targets")
    assistant.awaits("Target", rf"{degrees}(\.0)? {unit}")


def test_requests_are_obeyed_refused_and_ended(site, assistant):
    assistant.sets("Extractors for an hour", 100)
    assistant.awaits("Set by hand", "on")
    ends = datetime.fromisoformat(assistant.entities()["Override ends"]["state"])
    assert ends.timestamp() == pytest.approx(site.clock.now() + 3600, abs=1)
    assistant.presses("End the override")
    assistant.awaits("Set by hand", "off")
    assistant.awaits("Override ends", "unknown")
    assistant.sets("Heat below", 30)
    assistant.awaits("Last request", "Refused: .+")
    assistant.awaits("Heat below", r"15(\.0)? °C")


def test_a_service_that_stops_makes_only_its_own_entities_unavailable(site, assistant):
    site.running.close()
    site.run.listen = lambda _seconds: None
    assistant.awaits("Inside temperature", "unavailable °C")
    assistant.awaits("Control rule", "feedback")
    site.start_run()
    site.minutes(1, t_in=25)
    assistant.awaits("Inside temperature", r"25(\.0)? °C")


def test_after_its_own_restart_it_has_the_values_again_without_a_new_poll(assistant):
    assistant.stop()
    assistant.start()
    assistant.awaits("Inside temperature", r"25(\.0)? °C")
    assistant.awaits("Target", r"25(\.0)? °C")
