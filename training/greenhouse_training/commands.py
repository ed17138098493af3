"""The commands that this package adds to `greenhouse`."""

from pathlib import Path
from typing import Any

import click

from greenhouse_edge.cli import options
from greenhouse_edge.climate.variables import HORIZON_MINUTES
from greenhouse_edge.system.errors import needs_extra


@click.command()
@click.option("--history", type=options.FILE, help="Feed the consoles from this CSV.  [default: a simulated house]")
@click.option(
    "--seconds",
    type=options.positive,
    metavar="NUMBER",
    help="Stop after this long.  [default: at Ctrl-C, or the file's end]",
)
@click.option(
    "--speed",
    type=options.positive,
    metavar="NUMBER",
    default=600,
    show_default=True,
    help="Times faster than real time.",
)
@click.option("--record", type=options.FILE, help="Append the emulated serial traffic to this log.")
def demo(history: Path | None, seconds: float | None, speed: float, record: Path | None) -> None:
    """Run the whole system without hardware, on a fast clock."""
    from greenhouse_edge.system.lifecycle import until_stopped

    with until_stopped():
        with needs_extra("demo"):
            from greenhouse_training.demo.show import show
        show(history, seconds, speed, record)


site_option = click.option("--config", type=options.FILE, help="Take the site's position and [house] from here.")


@click.command()
@options.history
@click.option("--out", type=options.FILE, required=True, help="The ONNX file to write; its plot goes beside it.")
@site_option
@click.option("--cell", type=click.Choice(["elman", "gru", "lstm"]), default="elman", show_default=True)
@click.option(
    "--hybrid",
    type=click.Choice(["parallel", "serial", "none"]),
    default="parallel",
    show_default=True,
    help="Physics as extra training data; as that and an input too; or not at all.",
)
@click.option("--scratch", is_flag=True, help="Do not start from the shipped model. GRU and LSTM never do.")
@click.option("--tune", type=click.IntRange(0, 1000), default=0, help="Let Optuna try this many settings.")
@click.option("--steps", type=click.IntRange(20), help="Training batches.  [default: 600, or 2500 from scratch]")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True)
@options.reading
def train(history: Path, out: Path, config: Path | None, **said: Any) -> None:
    """Train a hybrid Elman model on a history."""
    with needs_extra("train"):
        from greenhouse_training.learning.site_model import TrainingChoices, train
    choices = TrainingChoices(**{name: said.pop(name) for name in TrainingChoices.__dataclass_fields__})
    train(history, out, config, choices, options.hints(config, **said))


@click.command()
@options.history
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), required=True, help="The report's folder.")
@site_option
@click.option("--days", type=click.IntRange(2, 366), default=10, show_default=True, help="From the history's start.")
@click.option("--minutes", type=click.Choice(HORIZON_MINUTES), default=5, show_default=True, help="How far ahead.")
@click.option("--seeds", type=click.IntRange(3, 30), default=3, show_default=True)
@click.option("--epochs", type=click.IntRange(1, 1000), default=1000, show_default=True, help="At most.")
@options.reading
def study(history: Path, out: Path, config: Path | None, **said: Any) -> None:
    """Repeat the paper's comparison of networks on a history."""
    with needs_extra("train"):
        from greenhouse_training.study.experiments import StudyOptions
        from greenhouse_training.study.run import study
    wanted = StudyOptions(**{name: said.pop(name) for name in StudyOptions.__dataclass_fields__})
    click.echo(study(history, out, config, wanted, options.hints(config, **said)))
