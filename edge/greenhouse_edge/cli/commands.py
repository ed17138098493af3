"""The commands that a plain install has."""

from pathlib import Path

import click

from greenhouse_edge.cli import options
from greenhouse_edge.errors import log


@click.command()
@options.config
@click.option("--record", type=options.FILE, help="Append the serial traffic to this log, for `replay`.")
def run(config: Path, record: Path | None) -> None:
    """Read the consoles; publish readings and forecasts."""
    from greenhouse_edge.lifecycle import until_stopped

    with until_stopped():
        from greenhouse_edge.clock import Clock
        from greenhouse_edge.config import load_config
        from greenhouse_edge.forecast.service import forecast_service

        with forecast_service(load_config(config), Clock(), record) as service:
            service.serve()


@click.command()
@options.config
def control(config: Path) -> None:
    """Turn readings and forecasts into commands."""
    from greenhouse_edge.lifecycle import until_stopped

    with until_stopped():
        from greenhouse_edge.clock import Clock
        from greenhouse_edge.config import load_config
        from greenhouse_edge.control.service import control_service

        with control_service(load_config(config), Clock()) as service:
            service.serve()


@click.command()
@click.argument("serial_log", metavar="LOG", type=options.FILE)
@options.model
@click.option(
    "--speed",
    type=options.positive,
    metavar="NUMBER",
    help="Pace it: 1 is as recorded, 60 a minute a second.  [default: at once]",
)
def replay(serial_log: Path, model: Path | None, speed: float | None) -> None:
    """Feed a serial log through the code of `run`.

    Prints one JSON line for each message: {"topic": ..., "payload": ...}. Nothing is sent to a broker or stored.
    """
    from greenhouse_edge.forecast.model import Model
    from greenhouse_edge.forecast.replay import replay

    for message in replay(serial_log, Model(model), speed):
        click.echo(f'{{"topic":"{message.topic}","payload":{message.model_dump_json()}}}')


@click.command()
@options.history
@click.option("--out", type=options.FILE, required=True, help="The forecast CSV to write.")
@options.model
@click.option("--config", type=options.FILE, help="Take the site's position and model from here.")
def backtest(history: Path, out: Path, model: Path | None, config: Path | None) -> None:
    """Write what `run` would have forecast for a history CSV."""
    from greenhouse_edge.config import load_config
    from greenhouse_edge.files import check_output, replacing_text
    from greenhouse_edge.forecast.backtest import backtest
    from greenhouse_edge.forecast.forecaster import Forecaster
    from greenhouse_edge.forecast.installed import Installed
    from greenhouse_edge.forecast.model import Model
    from greenhouse_edge.history.csv_file import read_history

    check_output(out, history, model, config)
    if config:
        site = load_config(config).site
        forecaster = Forecaster(Model(model) if model else Installed(site.state_dir).load(), site.position)
    else:
        forecaster = Forecaster(Model(model))
    samples = read_history(history)
    with replacing_text(out) as file:
        informed = backtest(samples, forecaster, file)
    log.info("%d samples, %d forecasts from a full window, written to %s", len(samples), informed, out)
    if not informed:
        log.warning("the window never filled: that takes ten samples of t_in and h_in, 5 minutes apart")


ALL = [run, control, replay, backtest]
