"""A file's columns before anything is assumed about them, and what the user has said to settle the rest."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import tzinfo

import pandas as pd

from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.variables import DEFAULT_FIELDS, Values


@dataclass(frozen=True)
class Hints:
    """The options of the command."""

    station: str | None = None
    timezone: tzinfo | None = None
    temperature_unit: str | None = None
    wind_unit: str | None = None
    date_order: str | None = None
    columns: tuple[tuple[str, str], ...] = ()
    """Pairs of a variable (or `time`) and the name of its column or entity."""
    full: tuple[tuple[str, str], ...] = ()
    """Pairs of an actuator and what its highest value means."""
    sensor: str | None = None
    sheet: str | None = None
    fields: Mapping[str, Mapping[str, str]] = field(default_factory=lambda: DEFAULT_FIELDS)
    offsets: Values = field(default_factory=dict)


@dataclass(frozen=True)
class Sheet:
    """One table."""

    names: list[str]
    cells: pd.DataFrame
    """Its columns are numbered as `names` is; its index is the line or record number."""
    is_metric: bool = False
    is_weatherlink_text: bool = False
    repeated: frozenset[str] = frozenset()
    """The keys of the names that the header has more than once."""
    t_in_elsewhere: Array | None = None
    """The inside temperatures of another part of the same file, as they are written."""
