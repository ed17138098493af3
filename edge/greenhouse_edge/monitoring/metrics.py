"""The latest messages as Prometheus metrics. A missing or stale value is left out, so that graphs show a gap."""

from collections.abc import Iterator
from dataclasses import dataclass

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily

from greenhouse_edge.climate.variables import TABLE, TARGETS
from greenhouse_edge.messages import Actuators, Decision, Forecast, Heartbeat, Reading, levels_of
from greenhouse_edge.monitoring.latest import LatestMessages

type Gauge = tuple[str, dict[str, str], float | None]
"""A name, its labels and its value."""


def _unit(variable: str) -> str:
    return TABLE[variable].quantity.metric_unit


def _of_readings(latest: LatestMessages, now: float) -> Iterator[Gauge]:
    if last := latest.get(Reading):
        yield "reading_timestamp_seconds", {}, last.time.timestamp()
    if reading := latest.fresh_reading(now):
        for name in TABLE:
            yield f"{name}_{_unit(name)}", {}, getattr(reading, name)
        for role, station in reading.stations.items():
            yield "station_up", {"station": role}, station.problem is None
            yield "console_battery_volts", {"station": role}, station.console_battery_v


def _of_forecasts(latest: LatestMessages, now: float) -> Iterator[Gauge]:
    forecast = latest.valid(Forecast, now)
    score = latest.fresh_score(now)
    for target in TARGETS:
        for horizon in forecast.horizons if forecast else ():
            yield f"forecast_{target}_{_unit(target)}", {"minutes": str(horizon.minutes)}, getattr(horizon, target)
        for scored in score.horizons if score else ():
            for figure in (f"{target}_error", f"{target}_persistence"):
                yield f"{figure}_{_unit(target)}", {"minutes": str(scored.minutes)}, getattr(scored, figure)


def _of_control(latest: LatestMessages, now: float) -> Iterator[Gauge]:
    is_up = latest.controller_is_up(now)
    yield "controller_up", {}, is_up
    if decision := latest.valid(Decision, now):
        yield "target_celsius", {}, decision.target_t_in
        yield "target_heat_below_celsius", {}, decision.target_heat_below
        for output, level in levels_of(decision).items():
            yield "demand_ratio", {"output": output}, level
        for output, rule in decision.rules.items():
            yield "rule", {"output": output, "rule": rule}, 1
        for output in decision.interlocks:
            yield "interlock", {"output": output}, 1
    if is_up and (heartbeat := latest.get(Heartbeat)):
        for name in heartbeat.alarms:
            yield "alarm", {"name": name}, 1
    if actuators := latest.valid(Actuators, now):
        yield "heat_kilowatts", {}, actuators.heat_kw
        yield "power_kilowatts", {}, actuators.power_kw
        yield "cost_per_hour", {}, actuators.cost_per_hour
        for name, device in actuators.devices.items():
            yield "device_ratio", {"device": name}, device.reported


@dataclass(frozen=True, eq=False)
class _Collected:
    families: list[GaugeMetricFamily]

    def collect(self) -> list[GaugeMetricFamily]:
        return self.families


def metrics(site: str, latest: LatestMessages, now: float, healthy: bool) -> bytes:
    families: dict[str, GaugeMetricFamily] = {}
    gauges: list[Gauge] = [("healthy", {}, healthy)]
    for part in (_of_readings, _of_forecasts, _of_control):
        gauges += part(latest, now)
    for name, labels, value in gauges:
        if value is not None:
            family = GaugeMetricFamily(f"greenhouse_{name}", name.replace("_", " "), labels=["site", *labels])
            families.setdefault(name, family).add_metric([site, *labels.values()], value)
    registry = CollectorRegistry()
    registry.register(_Collected(list(families.values())))
    return generate_latest(registry)
