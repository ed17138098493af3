import csv
import subprocess
import sys

from tests.parts import GREENHOUSE, greenhouse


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
