"""Options that several commands share."""

from collections.abc import Callable
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

import click

from greenhouse_edge.climate.units import SPEED, TEMPERATURE
from greenhouse_edge.climate.variables import DEFAULT_FIELDS, FULL_WORDS, VARIABLES

if TYPE_CHECKING:
    from greenhouse_edge.history.table import History
    from greenhouse_edge.importing.sheet import Hints

FILE = click.Path(dir_okay=False, path_type=Path)


def positive(text: str) -> float:
    if not 1e-3 <= float(text) <= 1e9:
        raise ValueError("give a number from 0.001 to a billion")
    return float(text)


def picture(text: str) -> Path:
    if Path(text).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise ValueError("give a name that ends in .png, .svg or .pdf")
    return Path(text)


def is_a_stream(out: Path | None) -> bool:
    """Then what a command says must not go to standard output."""
    return out is not None and out.parent == Path("/dev")


config = click.option("--config", type=FILE, required=True, help="The site's TOML file.")
model = click.option("--model", type=FILE, help="An ONNX model.  [default: the shipped one]")
history = click.argument("history", type=FILE)


def zone(text: str) -> tzinfo:
    try:
        if text.startswith(("+", "-")):
            return datetime.strptime(text, "%z").tzinfo or UTC
        return ZoneInfo(text)
    except ValueError, KeyError, OSError:
        raise ValueError("write it like Europe/Amsterdam, UTC or -05:00") from None


def column(text: str) -> tuple[str, str]:
    variable, equals, name = text.partition("=")
    if not equals or variable.strip() not in ("time", *VARIABLES):
        raise ValueError(f"write VARIABLE=NAME, with one of time, {', '.join(VARIABLES)}")
    return variable.strip(), name


def full(text: str) -> tuple[str, str]:
    actuator, _, word = (part.strip().lower() for part in text.partition("="))
    if not any(word in words for words in FULL_WORDS.get(actuator, ())):
        choices = (f"{name}={ours[0]}|{reverse[0]}" for name, (ours, reverse) in FULL_WORDS.items())
        raise ValueError(f"write one of {', '.join(choices)}")
    return actuator, word


def _choice(*words: str) -> click.Choice[str]:
    return click.Choice(words, case_sensitive=False)


def reading(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options that settle what a file leaves open."""
    for option in (
        click.option(
            "--column", "columns", type=column, multiple=True, metavar="VARIABLE=NAME", help="Name a column or entity."
        ),
        click.option(
            "--full", type=full, multiple=True, metavar="ACTUATOR=WORD", help="What 100 % is, as in curtain=open."
        ),
        click.option("--sensor", metavar="NAME", help="Whose rows to take, if there are several."),
        click.option("--sheet", metavar="NAME", help="Of a workbook."),
        click.option("--date-order", type=_choice("dmy", "mdy", "ymd")),
        click.option("--wind-unit", type=_choice(*SPEED.units)),
        click.option("--temperature-unit", type=_choice(*TEMPERATURE.units)),
        click.option("--timezone", type=zone, metavar="ZONE", help="Of times without an offset."),
        click.option(
            "--station", type=_choice("inside", "outside"), multiple=True, help="Where a Davis sensor suite stood."
        ),
    ):
        command = option(command)
    return command


def hints(config: Path | None, station: tuple[str, ...], timezone: tzinfo | None, **said: Any) -> Hints:
    """From the options of `reading`, and the site's config if there is one."""
    from greenhouse_edge.importing.sheet import Hints

    if config:
        from greenhouse_edge.config import load_config

        loaded = load_config(config)
        said |= {"fields": DEFAULT_FIELDS | loaded.fields, "offsets": loaded.offsets}
        timezone = timezone or loaded.site.timezone
    return Hints(station[0] if station else None, timezone, **said)


def read(path: Path, config: Path | None, **said: Any) -> History:
    from greenhouse_edge.importing.reader import read_history

    return read_history(path, hints(config, **said))
