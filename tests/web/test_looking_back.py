"""The charts, figures and downloads, against a history whose every value is known."""

import csv
import json
import re
import shutil
import sqlite3
from contextlib import closing
from datetime import datetime
from html import unescape
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from greenhouse_edge.history.schema import migrate
from tests.parts import eventually
from tests.running_site import text_of
from tests.scenarios.story import device

EQUIPMENT = (
    device("fans", "east", "kilowatts = 2")
    + device("heaters", "burner", "kilowatts = 100")
    + device("curtains", "wall", 'kind = "side"')
    + "[prices]\nheat_kwh = 0.05\npower_kwh = 0.25\n"
)


def at(text):
    return int(datetime.fromisoformat(text).replace(tzinfo=ZoneInfo("Europe/London")).timestamp())


def database(site, name):
    connection = sqlite3.connect(site.config.site.state_dir / name, isolation_level=None)
    migrate(connection, Path(name))
    return closing(connection)


@pytest.fixture
def site(site_with):
    """March is at 20 °C and 70 %, but for a few moments on the 29th. The clocks go forward on that day."""
    site = site_with(EQUIPMENT)
    marks = range(at("2026-03-01"), at("2026-04-01"), 300)
    levels = {("east", 0), ("burner", 0), ("wall", 100)}
    with database(site, "history.sqlite") as live:
        live.execute("BEGIN")
        live.executemany("INSERT INTO samples (time, t_in, h_in) VALUES (?, 20, 70)", zip(marks))
        live.execute("UPDATE samples SET t_in = 4.2 WHERE time = ?", (at("2026-03-29T04:35"),))
        live.execute(
            "UPDATE samples SET h_in = 95 WHERE time >= ? AND time < ?",
            (at("2026-03-29T05:00"), at("2026-03-29T07:30")),
        )
        live.execute(
            "INSERT INTO decisions (time, mode, extractors, target_heat_below, target_t_in) "
            "SELECT time, 'plan', 1, 16, 26 FROM samples"
        )
        changes = [(time, *level) for time in marks[::12] for level in levels]
        changes += [(at("2026-03-29T12:01"), "east", 100), (at("2026-03-29T12:04"), "east", 0)]
        changes += [(at("2026-03-29T05:10"), "burner", 100), (at("2026-03-29T05:40"), "burner", 0)]
        live.executemany("INSERT INTO devices VALUES (?, ?, 100, ?)", changes)
        live.execute("COMMIT")
    return site


def readings(site, query, label):
    """What the cursor reads off one curve, by time."""
    html = site.get(f"history?{query}")[1]
    times, values = (
        json.loads(unescape(re.search(rf"{before} <span class=\"reading\" data-readings='([^']*)'", html)[1]))
        for before in ("</strong>", f"<span>{label}</span>")
    )
    return {time: value.replace("\xa0", " ") for time, value in zip(times, values, strict=True)}


def downloaded(site, path):
    return list(csv.DictReader(site.browser.get(site.address + path).content.decode("utf-8-sig").splitlines()))


@pytest.mark.parametrize("span", ["day", "week", "month", "year"])
def test_one_cold_reading_and_one_short_fan_run_show_at_every_zoom(site, span):
    query = f"span={span}&date=2026-03-29"
    [cold] = [time for time, text in readings(site, query, "Inside").items() if "4.2" in text]
    [run] = [time for time, text in readings(site, query, "Extractors on").items() if "60 %" in text]
    assert (cold[:10], run[:10]) == ("Sun 29 Mar", "Sun 29 Mar")
    assert set(readings(site, query, "Side walls open").values()) - {"–"} == {"0 %"}
    assert readings(site, query, "Your band")[cold] == "16.0 to 26.0 °C"
    assert "Lowest 4.2 °C" in site.text(f"history?{query}")


def test_the_daily_figures_go_by_local_days_and_by_what_the_devices_reported(site):
    days = {row.pop("Date"): list(row.values()) for row in downloaded(site, "days.csv?span=year&date=2026-06-01")}
    assert len(days) == 31
    assert days["2026-03-28"] == ["20", "20", "20", "70", "70", "70", "0", "0", "0", "0"]
    assert days["2026-03-29"] == ["4.2", "19.94", "20", "70", "72.72", "95", "2.5", "50", "0.1", "2.52"]
    assert "Sun 29 Mar 4.2 20.0 19.9 2.5 50.0 0.1 2.52" in site.text("history?span=week&date=2026-03-31")
    assert "March 2026 4.2 20.0 20.0 2.5 50.0 0.1 2.52" in site.text("history?span=year")


def test_the_readings_download_in_the_growers_unit(site):
    site.get("unit?to=F")
    rows = downloaded(site, "readings.csv?span=day&date=2026-03-29")
    assert len(rows) == 23 * 12
    [cold] = [row for row in rows if row["Inside temperature (°F)"] != "68"]
    assert (cold["Time"], cold["Inside temperature (°F)"], cold["Wind (mph)"]) == (
        "2026-03-29T04:35:00+01:00",
        "39.56",
        "",
    )


def test_imported_days_show_too_and_a_live_reading_goes_before_an_imported_one(site):
    with database(site, "imported.sqlite") as imported:
        rows = [(at("2026-02-28T12:00"),), (at("2026-03-01T12:00"),)]
        imported.executemany("INSERT INTO samples (time, t_in, vent) VALUES (?, 31, 0.5)", rows)
    lows = [
        (row["Date"], row["Highest temperature (°C)"]) for row in downloaded(site, "days.csv?span=week&date=2026-03-01")
    ]
    assert lows == [("2026-02-28", "31"), ("2026-03-01", "20")]
    assert readings(site, "date=2026-02-28", "Extractors on")["Sat 28 Feb, 12:00"] == "50 %"


def test_what_the_plan_had_expected_is_drawn_at_the_time_that_it_was_for(site):
    with database(site, "history.sqlite") as live:
        live.execute("UPDATE decisions SET planned_t_in = 19 WHERE time = ?", (at("2026-03-10T09:00"),))
    planned = readings(site, "date=2026-03-10", "Planned 30 minutes before")
    assert {time: text for time, text in planned.items() if text != "–"} == {"Tue 10 Mar, 09:30": "19.0 °C"}


def test_a_history_of_the_first_release_shows(site_with, tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "released/state", tmp_path / "state")
    site = site_with("")
    assert "up to 25.0 °C" in readings(site, "date=2026-06-01", "Your band").values()
    assert "Nothing has been logged yet" in site.text("log")


@pytest.mark.parametrize(
    ("query", "status", "text"),
    [
        ("date=2019-01-01", 200, "No readings are stored"),
        ("span=year&date=2199-12-31", 200, "No readings are stored"),
        ("date=29/03/2026", 400, "year, month and day"),
        ("date=0001-01-01", 400, "Choose a year"),
        ("span=decade", 400, "Choose a span"),
    ],
)
def test_an_empty_or_impossible_choice_is_explained(site_with, query, status, text):
    answer = site_with("").get(f"history?{query}")
    assert (answer[0], text in text_of(answer[1])) == (status, True)


def test_the_present_still_shows_when_the_history_cannot_be_read(site_with):
    site = site_with("")
    site.marks(1, t_in=21)
    (site.config.site.state_dir / "imported.sqlite").write_bytes(b"rot" * 999)
    assert "21.0 °C" in site.text("")
    assert site.get("history")[0] == 503


def test_the_log_has_each_event_once_with_its_time_also_over_a_restart(site_with):
    site = site_with(device("curtains", "shade", 'kind = "shade"'))
    site.minutes(1, t_in=24)
    site.subscriber.client.publish("greenhouse/house1/control/override", '{"curtain": 1, "minutes": 8, "by": "<b>"}')
    site.subscriber.client.publish("greenhouse/house1/control/set", '{"temperature": 49}')
    eventually(lambda: site.settle() or "Refused" in site.text("log"))
    site.minutes(15, t_in=36)
    site.start_run()
    site.minutes(5, t_in=36.2)
    site.minutes(5, t_in=26)
    lines = [text_of(line) for line in re.findall(r"<li class.*?</li>", site.get("log")[1], re.DOTALL)]
    assert lines[::-1] == [
        "13:01 Shade drawn for 8 minutes. Asked by <b>.",
        "13:01 Refused. Usual targets: “Cool above” (49.0 °C) must lie 2.0 °C inside the frost limit (8.0 °C) and the "
        "heat limit (35.0 °C).",
        "13:02 The heat limit has taken over: it is 36.0 °C, and the heat limit is 35.0 °C.",
        "13:02 Too hot: 36.0 °C inside; the limit is 35.0 °C.",
        "13:08 A device does not obey (shade): shade should be drawn, and reports nothing.",
        "13:09 Shade back to automatic, as time ran out.",
        "13:22 The heat limit no longer applies.",
        "13:22 The alarm “Too hot” is over.",
    ]
