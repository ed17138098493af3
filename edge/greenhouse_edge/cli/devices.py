"""`greenhouse device-setup`."""

from pathlib import Path

import click

from greenhouse_edge.cli import options


@click.command("device-setup")
@click.argument("board", required=False)
@options.config
@click.option("--broker", "host", metavar="HOST", help="The broker's address as devices see it.  [default: mqtt.host]")
@click.option("--port", type=click.IntRange(1, 65535), help="Its port without TLS.  [default: mqtt.port]")
@click.option("--user", help="The devices' login.  [default: devices, if mqtt.username is set]")
@click.option("--password-file", type=options.FILE, help="[default: mqtt-password-devices beside the config]")
def device_setup(
    board: str | None, config: Path, host: str | None, port: int | None, user: str | None, password_file: Path | None
) -> None:
    """Print the Tasmota commands, the ESPHome file or the Shelly script of each board.

    BOARD is a board's topic, or the name of a device on it. Tasmota's commands hold the devices' password.
    """
    from greenhouse_edge.commissioning.device_setup import broker_for_devices, read_password, setups
    from greenhouse_edge.config import load_config

    loaded = load_config(config)
    broker = broker_for_devices(loaded.mqtt, host, port, user, read_password(password_file, config))
    click.echo("\n".join(setups(loaded, broker, board)), nl=False)
