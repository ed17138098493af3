"""`greenhouse model`."""

from pathlib import Path

import click

from greenhouse_edge.cli import options


@click.group()
def model() -> None:
    """Show, install or roll back the site's model."""


@model.command()
@options.config
def show(config: Path) -> None:
    """Say which model is in use, and where it came from."""
    from greenhouse_edge.config import load_config
    from greenhouse_edge.forecast.promotion import describe

    click.echo(describe(load_config(config).site))


@model.command()
@click.argument("file", type=options.FILE)
@options.config
@click.option("--force", is_flag=True, help="Skip the backtest. The file is still checked.")
def install(file: Path, config: Path, force: bool) -> None:
    """Install a model if it beats the present one on the site's history."""
    from greenhouse_edge.config import load_config
    from greenhouse_edge.forecast.promotion import install

    click.echo(install(load_config(config).site, file, force))


@model.command()
@options.config
def rollback(config: Path) -> None:
    """Go back to the model that was in use before."""
    from greenhouse_edge.config import load_config
    from greenhouse_edge.forecast.promotion import roll_back

    click.echo(roll_back(load_config(config).site))
