"""Options that several commands share."""

from pathlib import Path

import click

FILE = click.Path(dir_okay=False, path_type=Path)
POSITIVE = click.FloatRange(1e-3, 1e9)

config = click.option("--config", type=FILE, required=True, help="The site's TOML file.")
model = click.option("--model", type=FILE, help="An ONNX model.  [default: the shipped one]")
history = click.argument("history", type=FILE)
