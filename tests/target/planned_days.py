"""Writes a config, and the polls of a simulated house that the plan comes to steer: CONFIG.toml POLLS.jsonl"""

import sys
import tomllib
from pathlib import Path
from unittest.mock import patch

from tests.scenarios.living_house import LivingHouse, Setting
from tests.scenarios.story import FANS, HEATERS, SHADE

HOURS = 30  # the plan takes over on the second day
POLL_MINUTES = 5
CONFIG = f"""
[site]
name = "house1"
timezone = "UTC"
latitude = 45
longitude = 0
state_dir = "."
poll_seconds = {60 * POLL_MINUTES}

[control]
heat_below = 16
temperature = 25
humidity = 88

{FANS}{HEATERS}{SHADE}"""


def main(config, polls):
    config.write_text(CONFIG)
    house = LivingHouse(Setting(tomllib.loads(CONFIG), mean_celsius=13, cloudiness=-2, poll_minutes=POLL_MINUTES))
    with patch.object(house.simulation, "poll", wraps=house.simulation.poll) as asked:
        house.hours(HOURS)
    polls.write_text("".join(call.args[0].model_dump_json(exclude_unset=True) + "\n" for call in asked.call_args_list))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
