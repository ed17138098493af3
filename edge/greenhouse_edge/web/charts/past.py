"""The stored history as a grower thinks of it: by kind of equipment, and by day."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from greenhouse_edge.actuators.work import consumption, shares_of
from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.kinds import KINDS, Output
from greenhouse_edge.climate.numbers import clamp
from greenhouse_edge.climate.variables import ACTUATORS, TABLE
from greenhouse_edge.config import Config
from greenhouse_edge.config.equipment import Running
from greenhouse_edge.history.digest import Digest, digest_of, joined
from greenhouse_edge.history.timeline import Timeline, read_timeline
from greenhouse_edge.web.charts.spans import Span

HUMID_PERCENT = 90  # above this, leaves stay wet and grey mould thrives
DAYS_AT_A_TIME = 7  # so that a year takes no more memory than a week


class Figures(NamedTuple):
    """Of one day or month. NaN and None are unknown."""

    t_low: float
    t_mean: float
    t_high: float
    h_low: float
    h_mean: float
    h_high: float
    humid_hours: float
    heat_kwh: float | None
    power_kwh: float | None
    cost: float | None


def equipment_labels(config: Config) -> dict[str, str]:
    """By column. A site that does not switch its equipment may still be told what that does."""
    labels = {f"output:{output}": KINDS[output].work for output in config.fitted}
    given = {KINDS[output].variable for output in config.fitted}
    return labels | {name: TABLE[name].label for name in ACTUATORS if name not in given}


def timeline_of(config: Config, start: int, end: int, with_forecasts: bool = False) -> Timeline:
    """It has `humid`, and for each of today's outputs `output:NAME`: how hard it worked, from 0 to 1."""
    edges, stored = read_timeline(config.site.state_dir, start, end, with_forecasts)
    unknown = np.full(len(edges) - 1, np.nan)
    columns = {name: values for name, values in stored.items() if not name.startswith("device:")}
    columns |= {f"device:{device.name}": stored.get(f"device:{device.name}", unknown) for device in config.devices}
    columns |= {f"output:{output}": _work_of(config, output, columns) for output in config.fitted}
    columns["humid"] = np.where(np.isnan(stored["h_in"]), np.nan, stored["h_in"] > HUMID_PERCENT)
    return Timeline(edges, columns)


def _work_of(config: Config, output: Output, columns: dict[str, Array]) -> Array:
    kind, shares = KINDS[output], shares_of(config.fitted[output])
    parts = np.array([share * abs(columns[f"device:{name}"] - kind.rest) for name, share in shares.items()])
    # An imported history knows no devices. Its column is that of the first kind which gives it.
    first = next(other for other in config.fitted if KINDS[other].variable == kind.variable)
    otherwise = columns[kind.variable] if kind.variable and first == output else np.nan
    return np.where(np.isnan(parts).all(axis=0), otherwise, np.nansum(parts, axis=0))


def pieces_of(span: Span) -> Iterator[Array]:
    """The edges of a few days at a time."""
    for first in range(0, len(span.day_edges) - 1, DAYS_AT_A_TIME):
        yield span.day_edges[first : first + DAYS_AT_A_TIME + 1]


def points_of(config: Config, span: Span) -> Digest:
    """One stretch for each point of a chart."""
    digests = []
    for day_edges in pieces_of(span):
        timeline = timeline_of(config, int(day_edges[0]), int(day_edges[-1]), with_forecasts=span.length == "day")
        digests.append(digest_of(timeline).over(span.point_edges(day_edges)))
    return joined(digests)


def figures_of(config: Config, digest: Digest) -> Iterator[Figures]:
    """For each stretch. Energy goes by what the devices reported, at the config's present kilowatts and prices."""
    t_in, h_in, humid = (digest.spreads[name] for name in ("t_in", "h_in", "humid"))
    t_mean, h_mean, humid_hours = t_in.mean, h_in.mean, humid.hours
    hours = {device.name: digest.spreads[f"device:{device.name}"].hours for device in config.devices}
    for row in range(len(digest.edges) - 1):
        full_hours = {name: None if np.isnan(column[row]) else float(column[row]) for name, column in hours.items()}
        taken = consumption(config, full_hours)  # given hours for levels, it gives kWh for kW
        yield Figures(
            t_low=t_in.low[row],
            t_mean=t_mean[row],
            t_high=t_in.high[row],
            h_low=h_in.low[row],
            h_mean=h_mean[row],
            h_high=h_in.high[row],
            humid_hours=humid_hours[row],
            heat_kwh=taken["heat_kw"],
            power_kwh=taken["power_kw"],
            cost=taken["cost_per_hour"],
        )


def metered_share(config: Config, digest: Digest) -> float:
    """Of the time with readings, that in which every device with `kilowatts` reported."""
    metered = [device for device in config.devices if isinstance(device, Running) and device.kilowatts]
    reports = [digest.spreads[f"device:{device.name}"].known.sum() for device in metered]
    return clamp(float(min(reports, default=0) / max(digest.spreads["t_in"].known.sum(), 1)))
