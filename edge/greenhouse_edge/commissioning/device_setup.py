"""The set-up of each Tasmota board, ESPHome node and Shelly, from the config."""

import ipaddress
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError

from greenhouse_bridge.actuators import DIALECTS, Broker
from greenhouse_edge.config import Config, Mqtt
from greenhouse_edge.config.base import first_problem, suggestion
from greenhouse_edge.config.equipment import Device
from greenhouse_edge.system.errors import UserError

# As the installer names them.
DEVICES_USER = "devices"
PASSWORD_FILE = "mqtt-password-devices"

PLAIN_PORT = 1883
LONGEST_PASSWORD = 100  # Tasmota keeps all its texts in 699 characters


def read_password(chosen: Path | None, config: Path) -> str | None:
    """None if no file is chosen and the usual one cannot be read, since not every set-up holds the password."""
    path = chosen or config.with_name(PASSWORD_FILE)
    try:
        with path.open(encoding="utf-8-sig") as file:
            password = file.read(LONGEST_PASSWORD + 2).strip("\r\n")
    except (OSError, UnicodeDecodeError) as error:
        if chosen:
            raise UserError(f"cannot read the password in {path}: {error}") from error
        return None
    if len(password) > LONGEST_PASSWORD:
        raise UserError(f"{path} should hold only a password, of up to {LONGEST_PASSWORD} characters")
    return password


def broker_for_devices(
    mqtt: Mqtt, host: str | None, port: int | None, user: str | None, password: str | None
) -> Broker:
    """Whatever is None comes from the services' own settings, but never their login."""
    try:
        host = Mqtt(host=host or mqtt.host).host
    except ValidationError as error:
        raise UserError(f"--broker: {first_problem(error).removeprefix('host: ')}") from error
    if _is_this_computer(host):
        raise UserError(f"a device cannot reach the broker as {host}; give its address on your network with --broker")
    if mqtt.tls and not port:
        raise UserError("devices are set up without TLS; give the broker's port for them with --port")
    has_login = bool(mqtt.username or password)
    return Broker(host, port or mqtt.port or PLAIN_PORT, user or (DEVICES_USER if has_login else None), password)


def _is_this_computer(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.lower().rstrip(".") == "localhost"
    return address.is_loopback or address.is_unspecified


def _boards(config: Config) -> dict[tuple[str, str], list[Device]]:
    """By dialect and board."""
    boards: dict[tuple[str, str], list[Device]] = defaultdict(list)
    for device in config.devices:
        boards[device.dialect, device.port.board].append(device)
    return boards


def wiring_problems(config: Config) -> Iterator[str]:
    """What stands in the way of each board's set-up, such as two devices on one relay."""
    any_broker = Broker("broker", PLAIN_PORT, None, None)
    for (dialect, _), devices in _boards(config).items():
        if write := DIALECTS[dialect].setup:
            try:
                write([device.wiring for device in devices], any_broker)
            except ValueError as error:
                yield f"{devices[0].topic}: {error}"


def setups(config: Config, broker: Broker, wanted: str | None) -> list[str]:
    """Of all boards, or of the one that has `wanted` as its topic or as the name of a device."""
    texts = []
    known: dict[str, None] = {}
    for (dialect, _), devices in _boards(config).items():
        write = DIALECTS[dialect].setup
        if write is None:
            continue
        names = [devices[0].topic, *(device.name for device in devices)]
        known |= dict.fromkeys(names)
        if wanted is None or wanted in names:
            try:
                texts.append(write([device.wiring for device in devices], broker))
            except ValueError as error:
                raise UserError(f"{devices[0].topic}: {error}") from error
    if not known:
        raise UserError("the config has no Tasmota, ESPHome or Shelly device; see docs/equipment.md")
    if wanted is not None and not texts:
        raise UserError(
            f"there is no Tasmota, ESPHome or Shelly board or device {wanted!r}; {suggestion(wanted, known)}"
        )
    return texts
