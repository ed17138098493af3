import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from greenhouse_edge.forecast.prediction import uninformed
from greenhouse_edge.history.store import ControlRecord, Cursor, DeviceChange, Store
from greenhouse_edge.importing.reader import read_history
from greenhouse_edge.messages import Decision
from greenhouse_edge.system.clock import utc
from greenhouse_edge.system.errors import UserError
from tests.parts import NOON, greenhouse, write_config

SAMPLES = [(NOON, {"t_in": 20.5, "h_in": 60}), (NOON + 300, {"t_in": 21, "h_in": 61, "wind": 2.5})]


def test_a_mark_visited_twice_goes_to_the_trusted_clock_and_loses_nothing(tmp_path):
    with closing(Store(tmp_path)) as store:
        for sample in ((NOON, {"t_in": 35}), *SAMPLES, (NOON, {"t_in": 0}, False)):
            store.add(*sample)
    with closing(sqlite3.connect(store.path)) as database:
        assert database.execute("SELECT t_in FROM displaced").fetchall() == [(35,), (0,)]
    with closing(Store(tmp_path)) as store:
        assert list(store.between(0, NOON + 300)) == SAMPLES


INSIDE, OUTSIDE = {"t_in": 20, "h_in": 60}, {"t_out": 10, "h_out": 80}
OTHER_INSIDE, OTHER_OUTSIDE, VENT = {"t_in": 30, "h_in": 40}, {"t_out": 15, "h_out": 50}, {"vent": 1}


@pytest.mark.parametrize(
    ("unconfirmed", "records", "expected"),
    [
        (INSIDE | OUTSIDE | VENT, [INSIDE, OTHER_OUTSIDE], INSIDE | OUTSIDE | VENT),
        (INSIDE | VENT, [INSIDE, OUTSIDE], INSIDE | OUTSIDE | VENT),
        (INSIDE | VENT, [OUTSIDE, INSIDE], INSIDE | OUTSIDE | VENT),
        (INSIDE | VENT, [OUTSIDE, OTHER_INSIDE], OTHER_INSIDE | OUTSIDE),
        (INSIDE | OUTSIDE | VENT, [OUTSIDE, OTHER_INSIDE], OTHER_INSIDE | OUTSIDE),
        (INSIDE | OUTSIDE | VENT, [OTHER_OUTSIDE, OTHER_INSIDE], OTHER_INSIDE | OTHER_OUTSIDE),
    ],
    ids=["borne out", "nothing shared after", "nothing shared before", "refuted later", "same weather", "refuted"],
)
def test_two_loggers_judge_an_unconfirmed_sample(tmp_path, unconfirmed, records, expected):
    with closing(Store(tmp_path)) as store:
        store.add(NOON, unconfirmed, clock_is_trusted=False)
    with closing(Store(tmp_path)) as store:
        for record in records:
            role = "inside" if "t_in" in record else "outside"
            store.fill(role, Cursor(None, NOON, 0), [(NOON, record)], clock_is_trusted=True)
        assert list(store.between(0, NOON)) == [(NOON, expected)]


def test_a_database_from_before_a_variable_opens_and_gets_its_column(tmp_path):
    with closing(Store(tmp_path)) as store:
        store.add(*SAMPLES[0])
    with closing(sqlite3.connect(store.path)) as database:
        database.executescript("ALTER TABLE samples DROP wind; ALTER TABLE displaced DROP wind")
    with closing(Store(tmp_path, read_only=True)) as store:
        assert list(store.between(0, NOON)) == SAMPLES[:1]
    with closing(Store(tmp_path)) as store:
        for _ in range(2):  # the second displaces the first
            store.add(*SAMPLES[1])
        assert (list(store.between(0, NOON + 300)), store.fault_log.problem) == (SAMPLES, None)


def test_many_devices_changes_move_with_the_clock_and_are_all_read(tmp_path):
    changes = [DeviceChange(NOON - 99 + second, f"fan{n}", 100, 0) for second in range(99) for n in range(7)]
    with closing(Store(tmp_path)) as store:
        store.add(*SAMPLES[0], clock_is_trusted=False, control=ControlRecord(changes=changes))
        store.move_times(3600, for_good=True)
        assert list(store.device_changes(0, 2 * NOON)) == [c._replace(time=c.time + 3600) for c in changes]


def test_a_damaged_database_is_set_aside(tmp_path):
    (tmp_path / "history.sqlite").write_bytes(b"not a database" * 100)
    with closing(Store(tmp_path)) as store:
        assert list(store.between(0, NOON)) == []
        store.add(*SAMPLES[0])
        assert list(store.between(0, NOON)) == SAMPLES[:1]
    assert (tmp_path / "history.sqlite.damaged-1").read_bytes() == b"not a database" * 100


def test_a_newer_schema_is_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "history.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    with closing(Store(tmp_path)) as store, pytest.raises(UserError, match="newer"):
        store.add(*SAMPLES[0])


def test_an_import_fills_in_but_never_overwrites_and_twice_changes_nothing(tmp_path):
    source, config = tmp_path / "h.csv", write_config(tmp_path, 1, "[offsets]\nt_in = -1")
    source.write_text("Time,Temp,RH,Wind (km/h)\n2026-06-01 13:00,31,90,36\n2026-06-01 13:10,32,91,\n")
    (tmp_path / "state").mkdir()
    with closing(Store(tmp_path / "state")) as store:
        store.add(*SAMPLES[0])
        said = [greenhouse("import", source, "--config", config, check=True).stdout for _ in range(2)]
        assert ["Stored 2 new" in said[0], "Stored 0 new" in said[1]] == [True, True]
        expected = [(NOON, {"t_in": 20.5, "h_in": 60, "wind": 10}), (NOON + 600, {"t_in": 31, "h_in": 91})]
        assert list(store.newest(5, NOON + 600)) == expected

        source.write_text(source.read_text() + "2026-06-01 13:20,33,92,0\n2026-06-01 13:30,oops,92,0\n")
        assert "line 5" in greenhouse("import", source, "--config", config).stderr
        assert list(store.between(0, 2 * NOON)) == expected


def test_export_and_backup_while_the_service_holds_the_database(tmp_path):
    config = write_config(tmp_path, 1)
    published = json.loads((Path(__file__).parents[1] / "released/published.json").read_text())
    decision = Decision.model_validate(published["messages"]["control"] | {"time": utc(NOON), "mode": "feedback"})
    (tmp_path / "state").mkdir()
    with closing(Store(tmp_path / "state")) as store:
        for time, values in (*SAMPLES, (NOON + 86400, {"t_in": 1})):
            store.add(time, values, True, uninformed(time, values).message("m"), ControlRecord([decision]))
        day = ("--from", "2026-06-01", "--to", "2026-06-01")
        greenhouse("export", "--config", config, "--out", tmp_path / "out", *day, check=True)
        greenhouse("backup", "--config", config, "--out", tmp_path / "copy", check=True)
    assert list(read_history(tmp_path / "out/readings.csv").samples()) == SAMPLES
    forecasts, commands = (
        (tmp_path / f"out/{name}.csv").read_text().splitlines() for name in ("forecasts", "commands")
    )
    assert (len(forecasts), forecasts[1]) == (25, "2026-06-01T13:00:00+01:00,5,20.5,19.5,21.5,60.0,56.0,64.0,filling")
    assert commands[1].startswith(f"2026-06-01T13:00:00+01:00,feedback,{decision.extractors},")
    with closing(Store(tmp_path / "copy")) as copy:
        assert list(copy.between(0, NOON + 300)) == SAMPLES


def test_a_history_that_cannot_be_reached_is_not_taken_for_an_empty_one(tmp_path):
    (tmp_path / "history.sqlite").symlink_to("history.sqlite")  # a loop, which even root cannot follow
    with pytest.raises(UserError, match="cannot read"), closing(Store(tmp_path, read_only=True)) as store:
        list(store.between(0, NOON))
