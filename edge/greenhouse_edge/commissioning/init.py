"""`greenhouse init`: shows what each station reads, asks which is which, and writes a commented config."""

import os
import tomllib
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import click
from pydantic import ValidationError

from greenhouse_edge.climate.kinds import KINDS, types_in
from greenhouse_edge.commissioning.choosing import quoted, stations_by_asking
from greenhouse_edge.commissioning.page_access import open_the_page
from greenhouse_edge.config import Config, Site
from greenhouse_edge.config.base import first_problem
from greenhouse_edge.system.errors import UserError
from greenhouse_edge.system.files import replacing_text

SYSTEM_CONFIG, SYSTEM_STATE = Path("/etc/greenhouse"), Path("/var/lib/greenhouse")
SETTINGS = """
[control]
shadow = true        # only publish what would be done; set to false once you trust it
temperature = 25     # cool above this, in °C
# heat_below = 15    # heat below this; without a heater, do not ventilate below it
# average = 19       # the least mean temperature over any 72 hours
humidity = 85        # dry above this, in %
heat_limit = 35      # all cooling on, and the heating off
# frost_limit = 8    # everything shut, and the heating on

# One table for each device; see docs/equipment.md. `greenhouse device-setup` then prints its board's set-up.
{equipment}
[alarms]
# notify = ["mailto://user:password@example.com"]   # try it with `greenhouse test-alarm`

[web]
port = {port}          # the page; `greenhouse password` changes its password
temperature_unit = "C"   # or "F", for the page only
"""


def _equipment_examples() -> str:
    """A commented table for each list of equipment."""
    examples = []
    for table in dict.fromkeys(kind.table for kind in KINDS.values()):
        first, *others = types_in(table)
        choices = f"   # or {', '.join(others)}" if others else ""
        keys = [f'name = "{table}1"', f'kind = "{first}"{choices}', 'dialect = "tasmota"', f'topic = "house-{table}"']
        examples.append("".join(f"# {line}\n" for line in (f"[[{table}]]", *keys)))
    return "\n".join(examples)


def _valid(*keys: str) -> Callable[[str], dict[str, str]]:
    """Turns an answer into keys of [site], or has the question asked again."""

    def convert(answer: str) -> dict[str, str]:
        given = dict(zip(keys, answer.replace(",", " ").split() if len(keys) > 1 else [answer.strip()], strict=False))
        if len(keys) > 1 and len(answer.replace(",", " ").split()) not in (0, len(keys)):
            raise click.BadParameter("write two numbers with decimal points, as in 20.7 -100.26")
        try:
            Site.model_validate({"name": "a", "timezone": "UTC", "state_dir": ".", **given})
        except ValidationError as error:
            raise click.BadParameter(first_problem(error)) from None
        return given

    return convert


def _site(path: Path) -> str:
    zone = str(Path("/etc/localtime").resolve()).partition("zoneinfo/")[2] or "UTC"
    site: dict[str, Any] = click.prompt("Name of the site", path.stem, value_proc=_valid("name"))
    site |= click.prompt("Time zone", zone, value_proc=_valid("timezone"))
    site |= click.prompt(
        "Latitude and longitude (Enter to skip)", "", show_default=False, value_proc=_valid("latitude", "longitude")
    )
    # The systemd units are named after the config file, and may write only to their own folder.
    state = SYSTEM_STATE / path.stem if path.absolute().parent == SYSTEM_CONFIG else f"{site['name']}-state"
    place = "".join(f"{key} = {float(site[key])}\n" for key in ("latitude", "longitude") if key in site)
    return (
        f"[site]\nname = {quoted(site['name'])}   # MQTT topics are under greenhouse/<name>/\n"
        f"timezone = {quoted(site['timezone'])}\n{place}state_dir = {quoted(state)}   # history and models\n"
    )


def init(path: Path, ports: Sequence[str], hosts: Sequence[str]) -> str:
    if not os.access(path.absolute().parent, os.W_OK):
        raise UserError(f"cannot write in {path.absolute().parent}; use sudo, or another folder")
    if path.exists():
        raise UserError(f"{path} exists; edit it, or move it away first")
    stations, password = stations_by_asking(ports, hosts), path.with_name("mqtt-password")
    login = f'username = "greenhouse"\npassword_file = {quoted(password.absolute())}\n' if password.exists() else ""
    mqtt = f'[mqtt]\nhost = "localhost"\nport = 1883\n{login}'
    text = f"# Every key is described in docs/configuration.md.\n\n{_site(path)}\n{stations}\n{mqtt}"
    page_port = 8080 + len(list(path.parent.glob("*.toml")))  # one for each site
    text += SETTINGS.format(equipment=_equipment_examples(), port=page_port)
    config = Config.model_validate(tomllib.loads(text), context={"folder": path.absolute().parent})
    how_to_open = open_the_page(config)
    path.touch(0o600, exist_ok=False)
    with replacing_text(path) as file:
        file.write(text)
    with suppress(PermissionError):  # the service reads it through the folder's group
        os.chown(path, -1, path.absolute().parent.stat().st_gid)
        path.chmod(0o640)
    return f"Wrote {path}. Start the services, then check them with: greenhouse doctor --config {path}\n\n{how_to_open}"
