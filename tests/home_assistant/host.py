"""A real Home Assistant, run by its own Python: host.py FOLDER BROKER_PORT HTTP_PORT metric|us_customary

For each JSON line on standard input, it calls the service named there, if any, and answers with all its states.
"""

import asyncio
import json
import os
import sys
from pathlib import Path

from homeassistant import bootstrap, runner
from homeassistant.components.network import util

LOOPBACK = "127.0.0.1"


def prepare(folder, broker_port, http_port, units):
    (folder / ".storage").mkdir(parents=True, exist_ok=True)
    (folder / "configuration.yaml").write_text(f"homeassistant:\n  unit_system: {units}\n  country: GB\n")
    mqtt = {"entry_id": "mqtt", "domain": "mqtt", "title": "broker", "source": "user", "version": 1}
    mqtt["data"] = {"broker": LOOPBACK, "port": broker_port, "protocol": "5"}
    for key, data in (
        ("http", {"server_host": [LOOPBACK], "server_port": http_port}),
        ("core.config_entries", {"entries": [mqtt]}),
    ):
        if not (path := folder / ".storage" / key).exists():
            path.write_text(json.dumps({"version": 1, "key": key, "data": data}))
    # It must reach nothing outside: no analytics, no front end, and no probe for its own address.
    bootstrap.DEFAULT_INTEGRATIONS.clear()
    bootstrap.CRITICAL_INTEGRATIONS.clear()
    util.async_get_source_ip = lambda _target: LOOPBACK


async def serve(folder):
    hass = await bootstrap.async_setup_hass(runner.RuntimeConfig(str(folder), skip_pip=True, log_no_color=True))
    await hass.async_start()
    while line := await asyncio.to_thread(sys.stdin.readline):
        if call := json.loads(line):
            await hass.services.async_call(call["domain"], call["service"], call["data"], blocking=True)
        states = [
            {"id": state.entity_id, "state": state.state, **state.attributes} for state in hass.states.async_all()
        ]
        os.write(sys.stdout.fileno(), f"{json.dumps(states, default=str)}\n".encode())
    await hass.async_stop(force=True)


if __name__ == "__main__":
    folder, broker_port, http_port, units = sys.argv[1:]
    prepare(Path(folder), int(broker_port), int(http_port), units)
    asyncio.run(serve(Path(folder)))
