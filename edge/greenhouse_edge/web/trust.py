"""How far the forecast can be trusted, in a sentence or two."""

from greenhouse_edge.climate.units import HUMIDITY, TEMPERATURE
from greenhouse_edge.climate.variables import STEP_SECONDS, WINDOW_STEPS
from greenhouse_edge.climate.wording import in_hours_and_minutes
from greenhouse_edge.messages import JUDGED_MINUTES, Forecast, Score
from greenhouse_edge.web.words import Words

WINDOW = in_hours_and_minutes((WINDOW_STEPS - 1) * STEP_SECONDS)
WORTH_HAVING = 0.05  # so much less error than a guess that nothing will change
CAVEATS = {
    "bridged": " Some recent readings are missing, so allow for more.",
    "faded": " It has done badly in the last hours, so it expects little change for now.",
}


def trust_in(forecast: Forecast, score: Score | None, words: Words) -> str:
    if forecast.quality == "filling":
        return f"It is too early to trust this. The forecast expects no change until it has {WINDOW} of readings."
    scored = {horizon.minutes: horizon for horizon in score.horizons}.get(JUDGED_MINUTES) if score else None
    if scored is None:
        return "The forecast has not been checked against this house yet. That takes about two hours."
    celsius, percent = words.difference(TEMPERATURE, scored.t_in_error), words.difference(HUMIDITY, scored.h_in_error)
    gain = 1 - scored.t_in_error / scored.t_in_persistence if scored.t_in_persistence else 0
    better = f"{100 * gain:.0f} % better" if gain >= WORTH_HAVING else "no better"
    return (
        f"{JUDGED_MINUTES} minutes ahead, the forecast has lately been off by {celsius} and {percent} on average. "
        f"That is {better} than assuming that the temperature stays as it is.{CAVEATS.get(forecast.quality, '')}"
    )
