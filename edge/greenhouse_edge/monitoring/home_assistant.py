"""The site as Home Assistant's device-based MQTT discovery describes it."""

import json
from contextlib import suppress
from importlib.metadata import version
from typing import Any

from greenhouse_edge.broker.connection import STATUS_TOPICS, Connection, Received, prefix
from greenhouse_edge.config import Config
from greenhouse_edge.monitoring.entities import entities_of_control, entities_of_run, identifier


def _description(config: Config) -> dict[str, Any]:
    site = config.site.name
    identity = f"greenhouse_{identifier(site)}"
    ours = prefix(site)
    components = {}
    for role, entities in (("run", entities_of_run(config)), ("control", entities_of_control(config))):
        for key, entity in entities:
            entity["availability_topic"] = STATUS_TOPICS[role]
            topics = {name: ours + topic for name, topic in entity.items() if name.endswith("_topic")}
            components[key] = entity | topics | {"unique_id": f"{identity}_{key}"}
    return {
        "device": {"identifiers": [identity], "name": f"Greenhouse {site}"},
        "origin": {"name": "greenhouse-edge", "sw_version": version("greenhouse-edge")},
        "components": components,
    }


def birth_topics(config: Config) -> list[str]:
    return [f"{config.home_assistant.prefix}/status"] if config.home_assistant.enabled else []


class Discovery:
    """The retained message that describes the site to Home Assistant."""

    def __init__(self, config: Config) -> None:
        self.topic = f"{config.home_assistant.prefix}/device/greenhouse_{identifier(config.site.name)}/config"
        self._payload = json.dumps(_description(config), separators=(",", ":")) if config.home_assistant.enabled else ""
        self.retained = {self.topic: self._payload}  # an empty one removes the device

    def hear(self, message: Received, connection: Connection) -> None:
        """The broker's copy of our last discovery shows which entities the config has lost since."""
        if message.topic == self.topic and message.retained and self._payload:
            with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
                ours = json.loads(self._payload)
                before = json.loads(message.payload)["components"]
                # An entity is removed by sending it once more, with nothing but its platform.
                gone = {key: {"platform": before[key]["platform"]} for key in before if key not in ours["components"]}
                if gone:
                    connection.send(self.topic, json.dumps(ours | {"components": ours["components"] | gone}))
                    connection.resend()
