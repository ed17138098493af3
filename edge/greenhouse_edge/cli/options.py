"""Options that several commands share."""

from pathlib import Path

import click

FILE = click.Path(dir_okay=False, path_type=Path)


def positive(text: str) -> float:
    if not 1e-3 <= float(text) <= 1e9:
        raise ValueError("give a number from 0.001 to a billion")
    return float(text)


config = click.option("--config", type=FILE, required=True, help="The site's TOML file.")
model = click.option("--model", type=FILE, help="An ONNX model.  [default: the shipped one]")
history = click.argument("history", type=FILE)
