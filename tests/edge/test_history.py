import sqlite3
from contextlib import closing

import pytest

from greenhouse_edge.errors import UserError
from greenhouse_edge.history.csv_file import read_history
from greenhouse_edge.history.store import Store
from tests.parts import NOON

HEADER, FIRST, SECOND = "time,t_in,h_in,wind", "2026-06-01T14:00:00+02:00,20.5,60,", "2026-06-01T12:05:00Z,21,61,2.5"
CLEAN = f"{HEADER}\n{FIRST}\n{SECOND}\n"
SAMPLES = [(NOON, {"t_in": 20.5, "h_in": 60}), (NOON + 300, {"t_in": 21, "h_in": 61, "wind": 2.5})]


def read(tmp_path, text):
    (tmp_path / "h.csv").write_text(text, newline="")
    return list(read_history(tmp_path / "h.csv").samples())


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ", ").replace("t_in", "T In"),
        f"House 1\n\n{HEADER}\n{SECOND}\n,,,\n{FIRST}---\n{SECOND}\n",
        CLEAN.replace("12:05:00", "12:04:00"),
    ],
)
def test_files_as_people_save_them_read_the_same(tmp_path, text):
    assert read(tmp_path, text) == SAMPLES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header"),
        (HEADER, "no values of t_in"),
        (CLEAN.replace("h_in", "rh"), "h_in is missing"),
        (CLEAN.replace("+02:00", ""), "line 2.*no UTC offset"),
        (CLEAN.replace("21,", "warm,"), "line 3: t_in is 'warm'"),
        (CLEAN.replace("2.5", "2,5"), "line 3: 5 cells"),
        (CLEAN.replace("20.5", "68").replace("21,", "70,"), "another unit"),
        (CLEAN + FIRST.replace("60", "70"), "different values"),
    ],
)
def test_an_unclear_file_is_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, text)


def test_a_mark_visited_twice_goes_to_the_trusted_clock_and_loses_nothing(tmp_path):
    with closing(Store(tmp_path)) as store:
        for sample in ((NOON, {"t_in": 35}), *SAMPLES, (NOON, {"t_in": 0}, False)):
            store.add(*sample)
    with closing(sqlite3.connect(store.path)) as database:
        assert database.execute("SELECT t_in FROM displaced").fetchall() == [(35,), (0,)]
    with closing(Store(tmp_path)) as store:
        assert list(store.between(0, NOON + 300)) == SAMPLES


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
