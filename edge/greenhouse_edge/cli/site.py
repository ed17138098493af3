"""`greenhouse init`, `password`, `doctor`, `status` and `test-alarm`."""

import sys
from collections.abc import Iterable
from pathlib import Path

import click

from greenhouse_edge.cli import options
from greenhouse_edge.commissioning.finding import Finding


@click.command()
@click.option("--config", type=options.FILE, default="greenhouse.toml", show_default=True, help="The file to write.")
@click.option("--port", "ports", multiple=True, help="Look here.  [default: every port in /dev/serial/by-path]")
@click.option("--host", "hosts", multiple=True, metavar="ADDRESS", help="Of a WeatherLink Live.")
def init(config: Path, ports: tuple[str, ...], hosts: tuple[str, ...]) -> None:
    """Find the stations, write a config, and give the page a password."""
    from greenhouse_edge.commissioning.init import init

    click.echo(init(config, ports, hosts))


@click.command()
@options.config
@click.option("--remove", is_flag=True, help="Have no password. The page then only shows, and cannot change anything.")
def password(config: Path, remove: bool) -> None:
    """Set the page's password, and log everyone out."""
    from greenhouse_edge.commissioning.page_access import open_the_page
    from greenhouse_edge.config import load_config
    from greenhouse_edge.web.login.password import remove_password

    loaded = load_config(config)
    if remove:
        remove_password(loaded.site.state_dir)
        click.echo("The page has no password now, and nothing can be changed from it.")
        return
    typed = click.prompt("New password (Enter makes one up)", "", hide_input=True, show_default=False)
    if typed and typed != click.prompt("The same again", hide_input=True):
        raise click.ClickException("the two differ, so the password is as it was")
    click.echo(open_the_page(loaded, typed))


@click.command()
@options.config
def doctor(config: Path) -> None:
    """Check the installation, and say how to mend it. Exits with 1 if a check fails."""
    from greenhouse_edge.commissioning.doctor import examine

    _report(examine(config))


@click.command()
@options.config
def status(config: Path) -> None:
    """Show the present state. Exits with 1 if there is an alarm or a problem."""
    from greenhouse_edge.config import load_config
    from greenhouse_edge.monitoring.terminal import status

    text, all_is_well = status(load_config(config))
    click.echo(text)
    sys.exit(int(not all_is_well))


@click.command("test-alarm")
@options.config
def test_alarm(config: Path) -> None:
    """Send a test notification to each address in alarms.notify. Exits with 1 if one fails."""
    from greenhouse_edge.commissioning.protection import send_test
    from greenhouse_edge.config import load_config

    _report(send_test(load_config(config)))


def _report(findings: Iterable[Finding]) -> None:
    failed = False
    for level, subject, text in findings:
        colour = {"ok": "green", "note": "yellow", "FAIL": "red"}[level]
        click.echo(f"{click.style(f'{level:4}', colour)}  {subject}: {text}")
        failed |= level == "FAIL"
    sys.exit(int(failed))


ALL = [init, password, doctor, status, test_alarm]
