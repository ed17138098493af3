"""The commands that a plain install has."""

import sys
from pathlib import Path
from typing import Any

import click

from greenhouse_edge.cli import options
from greenhouse_edge.system.errors import log, needs_extra


@click.command()
@options.config
@click.option("--record", type=options.FILE, help="Append the serial traffic to this log, for `replay`.")
def run(config: Path, record: Path | None) -> None:
    """Read the consoles; publish readings and forecasts."""
    from greenhouse_edge.system.lifecycle import until_stopped

    with until_stopped():
        from greenhouse_edge.config import load_config
        from greenhouse_edge.services.run import forecast_service
        from greenhouse_edge.system.clock import Clock

        with forecast_service(load_config(config), Clock(), record) as service:
            service.serve()


@click.command()
@options.config
def control(config: Path) -> None:
    """Turn readings and forecasts into commands."""
    from greenhouse_edge.system.lifecycle import until_stopped

    with until_stopped():
        from greenhouse_edge.config import load_config
        from greenhouse_edge.services.control import control_service
        from greenhouse_edge.system.clock import Clock

        with control_service(load_config(config), Clock()) as service:
            service.serve()


@click.command()
@options.config
@options.model
def simulate(config: Path, model: Path | None) -> None:
    """Run the decisions of `run` and `control` against a simulator.

    Reads one JSON line for each poll from standard input, and answers each with one line. Nothing is switched, sent
    or stored.
    """
    from greenhouse_edge.config import load_config
    from greenhouse_edge.forecast.model import Model
    from greenhouse_edge.services.simulate import simulate

    for answer in simulate(load_config(config), Model(model), sys.stdin.buffer):
        click.echo(answer.model_dump_json())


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
    from greenhouse_edge.services.replay import replay

    for message in replay(serial_log, Model(model), speed):
        click.echo(f'{{"topic":"{message.topic}","payload":{message.model_dump_json()}}}')


@click.command()
@options.history
@click.option("--out", type=options.FILE, required=True, help="The forecast CSV to write.")
@options.model
@click.option("--config", type=options.FILE, help="Take the site's position and model from here.")
@click.option("--plot", type=options.picture, metavar="FILE", help="Draw the score into this .png, .svg or .pdf.")
@options.reading
def backtest(history: Path, out: Path, model: Path | None, config: Path | None, plot: Path | None, **said: Any) -> None:
    """Write what `run` would have forecast for a history, and say how good that was."""
    from concurrent.futures import ProcessPoolExecutor
    from importlib import import_module
    from multiprocessing import get_context

    from greenhouse_edge.config import load_config
    from greenhouse_edge.system.files import check_output, replacing_text

    check_output(out, history, model, config)
    if plot:
        check_output(plot, history, out)
        with needs_extra("plot"):
            import_module("matplotlib")
    loaded = load_config(config) if config else None
    with ProcessPoolExecutor(1, get_context("fork")) as reader:  # so that pandas' 40 MB are given back
        samples = reader.submit(options.read, history, config, **said).result()

    from greenhouse_edge.forecast.backtest import backtest
    from greenhouse_edge.forecast.forecaster import Forecaster
    from greenhouse_edge.forecast.installed import Installed
    from greenhouse_edge.forecast.model import Model
    from greenhouse_edge.forecast.report import draw_score, score_table

    network = Installed(loaded.site.state_dir).load() if loaded and not model else Model(model)
    with replacing_text(out, keep_old=True) as file:
        evaluation = backtest(samples, Forecaster(network, loaded.site.position if loaded else None), file)
    log.info("%d samples, %d forecasts from a full window, written to %s", len(samples), len(evaluation), out)
    if not len(evaluation):
        log.warning("the window never filled: that takes 45 minutes of t_in and h_in")
    elif not evaluation.has_outcomes:
        log.warning("there is no score, because no reading follows a forecast")
    else:
        click.echo(score_table(evaluation), err=options.is_a_stream(out))
        if plot:
            draw_score(evaluation, plot)


ALL = [run, control, simulate, replay, backtest]
