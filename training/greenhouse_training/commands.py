"""The commands that this package adds to `greenhouse`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from greenhouse_edge.cli import options
from greenhouse_edge.errors import UserError


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise UserError(
            f"this command needs the `{extra}` extra ({error.name} is missing); "
            f'in a checkout of greenhouse-edge, run: pip install ".[{extra}]"'
        ) from error


@click.command()
@click.option("--history", type=options.FILE, help="Feed the consoles from this CSV.  [default: a simulated house]")
@click.option("--seconds", type=options.POSITIVE, help="Stop after this long.  [default: at Ctrl-C, or the file's end]")
@click.option("--speed", type=options.POSITIVE, default=600, show_default=True, help="Times faster than real time.")
@click.option("--record", type=options.FILE, help="Append the emulated serial traffic to this log.")
def demo(history: Path | None, seconds: float | None, speed: float, record: Path | None) -> None:
    """Run the whole system without hardware, on a fast clock."""
    from greenhouse_edge.lifecycle import until_stopped

    with until_stopped():
        with needs_extra("demo"):
            from greenhouse_training.demo.show import show
        show(history, seconds, speed, record)


@click.command()
@options.history
@click.option("--out", type=options.FILE, required=True, help="The ONNX file to write.")
@click.option("--seed", type=click.IntRange(0, 2**32), default=0, show_default=True)
@click.option("--steps", type=click.IntRange(20), default=2000, show_default=True, help="Training batches.")
def train(history: Path, out: Path, seed: int, steps: int) -> None:
    """Train a hybrid Elman model on a history CSV."""
    with needs_extra("train"):
        from greenhouse_training.learning.site_model import train
    train(history, out, seed, steps)
