import csv
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from greenhouse_edge.importing.reader import read_history
from tests.parts import GREENHOUSE, greenhouse

RELEASED = Path(__file__).parents[1] / "released"
RELEASED_ERRORS = (0.4461, 1.2780)  # in °C and %, over all that release 0.1 forecast for its simulated history


def test_every_row_gets_twelve_ordered_bands_and_later_rows_change_nothing(tmp_path, history_csv):
    lines = history_csv.read_text().splitlines()
    (tmp_path / "start.csv").write_text("\n".join(lines[:600]))
    whole, start = (
        greenhouse("backtest", path, "--out", "/dev/stdout").stdout for path in (history_csv, tmp_path / "start.csv")
    )
    assert whole.startswith(start)
    assert start.startswith("issued_at,minutes,t_in,t_in_low,t_in_high,h_in,h_in_low,h_in_high\n")
    rows = list(csv.DictReader(whole.splitlines()))
    assert len(rows) == 12 * (len(lines) - 1)
    for row in rows:
        assert float(row["t_in_low"]) <= float(row["t_in"]) <= float(row["t_in_high"])
        assert 0 <= float(row["h_in_low"]) <= float(row["h_in"]) <= float(row["h_in_high"]) <= 100


def test_the_history_cannot_be_overwritten(history_csv):
    before = history_csv.read_text()
    assert "also an input" in greenhouse("backtest", history_csv, "--out", history_csv).stderr
    assert history_csv.read_text() == before


def test_the_shipped_model_beats_persistence_in_a_real_house(data):
    score = [sys.executable, data.parent / "benchmark/score.py", "--case", "ohio-summer-2024"]
    table = subprocess.check_output([*score, "--run", f"{GREENHOUSE} backtest {{history}} --out {{out}}"], text=True)
    assert float(table.splitlines()[-1].split()[2]) < 0.95


def test_the_first_releases_model_starts_as_it_did_and_learns_no_worse():
    """Three days of a simulated house, with gaps and a lost outside station. Release 0.1 made the expected rows."""
    history, site = RELEASED / "simulated-history.csv", RELEASED / "simulated-site.toml"
    (model,) = (RELEASED / "state/models").glob("*.onnx")
    written = greenhouse("backtest", history, "--config", site, "--model", model, "--out", "/dev/stdout", check=True)
    ours = forecasts_by_time(written.stdout)
    released = forecasts_by_time((RELEASED / "simulated-forecasts.csv").read_text())
    for key in list(released)[:6]:  # from before the first outcome was known
        np.testing.assert_allclose(ours[key], released[key], atol=0.015)

    assert (mean_errors(ours, history) < 1.01 * np.array(RELEASED_ERRORS)).all()


def mean_errors(forecasts, history):
    measured, misses = dict(read_history(history).samples()), []
    for (issued_at, minutes), (t_in, _, _, h_in, _, _) in forecasts.items():
        if truth := measured.get(datetime.fromisoformat(issued_at).timestamp() + 60 * int(minutes)):
            misses.append((t_in - truth["t_in"], h_in - truth["h_in"]))
    return np.abs(misses).mean(axis=0)


def forecasts_by_time(text):
    _header, *rows = csv.reader(text.splitlines())
    return {(issued_at, minutes): [float(value) for value in values] for issued_at, minutes, *values in rows}


def test_it_ends_with_a_score_that_follows_from_its_file_and_can_draw_it(history_csv, tmp_path):
    out, picture = tmp_path / "forecasts.csv", tmp_path / "score.png"
    said = greenhouse("backtest", history_csv, "--out", out, "--plot", picture, check=True).stdout
    measured = pd.read_csv(history_csv)["t_in"]
    forecast = pd.read_csv(out).query("minutes == 30")["t_in"].reset_index(drop=True)
    errors = [(guess - measured.shift(-6))[9:].abs().mean() for guess in (forecast, measured)]
    [row] = [line.split() for line in said.splitlines() if line.split()[0] == "30"]
    assert [float(cell) for cell in row[1:4]] == pytest.approx([*errors, errors[0] / errors[1]], abs=0.006)
    assert picture.read_bytes().startswith(b"\x89PNG")
