"""`greenhouse import`, `export` and `backup`."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from greenhouse_edge.cli import options
from greenhouse_edge.system.errors import UserError

DAY = click.DateTime(["%Y-%m-%d"])
FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command("import")
@click.argument("files", metavar="FILE...", type=options.FILE, nargs=-1, required=True)
@click.option("--out", type=options.FILE, help="The history CSV to write.")
@click.option(
    "--config", type=options.FILE, help="Take the zone and sensors from here; without --out, store for the service."
)
@options.reading
def import_files(files: tuple[Path, ...], out: Path | None, config: Path | None, **said: Any) -> None:
    """Read WeatherLink, weewx, CSV or spreadsheet files as history."""
    from greenhouse_edge.history.csv_writer import write_history
    from greenhouse_edge.importing.reader import read_files
    from greenhouse_edge.importing.summary import summary
    from greenhouse_edge.system.files import check_output, replacing_text

    if not (out or config):
        raise UserError("say where the history goes: --out HISTORY.csv, or --config FILE for the service")
    if out:
        check_output(out, *files, config)
    stations = said["station"] or (None,)
    if len(stations) not in (1, len(files)):
        raise UserError(f"give --station once, or once for each of the {len(files)} files in their order")
    hints = options.hints(config, **said)
    if len(stations) == 1:
        stations *= len(files)
    described = [(file, replace(hints, station=station)) for file, station in zip(files, stations, strict=True)]
    history, notes = read_files(described)
    if out:
        with replacing_text(out, keep_old=True) as file:
            write_history(history, file)
        done = f"Wrote {out}"
    elif config:
        from greenhouse_edge.config import load_config
        from greenhouse_edge.history.imported import store_import

        state_dir = load_config(config).site.state_dir
        done = f"Stored {store_import(state_dir, history)} new or changed rows in {state_dir}"
    click.echo(f"{summary(history, notes)}\n{done}", err=options.is_a_stream(out))


@click.command()
@options.config
@click.option("--out", type=FOLDER, required=True, help="The folder for the CSV files.")
@click.option("--from", "first", type=DAY, default="1990-01-01", help="The first day.  [default: the start]")
@click.option("--to", "last", type=DAY, default="2100-01-01", help="The last day.  [default: the end]")
def export(config: Path, out: Path, first: datetime, last: datetime) -> None:
    """Write stored readings, forecasts, commands and devices as CSV."""
    from greenhouse_edge.config import load_config
    from greenhouse_edge.history.export import export

    site = load_config(config).site
    start = first.replace(tzinfo=site.timezone).timestamp()
    end = last.replace(hour=23, minute=59, second=59, tzinfo=site.timezone).timestamp()
    click.echo(export(site, out, start, end))


@click.command()
@options.config
@click.option("--out", type=FOLDER, required=True, help="A new folder.")
def backup(config: Path, out: Path) -> None:
    """Copy the site's history, models and state."""
    from greenhouse_edge.config import load_config
    from greenhouse_edge.history.export import backup

    click.echo(backup(load_config(config).site, out))


ALL = [import_files, export, backup]
