"""A history through the forecaster of `run`, row by row."""

from datetime import datetime, timedelta, timezone
from typing import TextIO

from greenhouse_edge.climate.variables import FORECAST_COLUMNS, HORIZON_MINUTES
from greenhouse_edge.forecast.evaluation import Evaluation, evaluate
from greenhouse_edge.forecast.forecaster import Forecaster
from greenhouse_edge.forecast.prediction import Prediction
from greenhouse_edge.history.table import History


def backtest(history: History, forecaster: Forecaster, out: TextIO) -> Evaluation:
    """Write the forecast CSV."""
    print("issued_at", "minutes", *FORECAST_COLUMNS, sep=",", file=out)
    offsets = iter(history.utc_offsets)

    def write(time: int, prediction: Prediction) -> None:
        stamp = datetime.fromtimestamp(time, timezone(timedelta(seconds=int(next(offsets))))).isoformat()
        for minutes, row in zip(HORIZON_MINUTES, prediction.rows, strict=False):
            out.write(f"{stamp},{minutes},{','.join(map(str, row))}\n")

    return evaluate(forecaster, history.samples(), on_forecast=write)
