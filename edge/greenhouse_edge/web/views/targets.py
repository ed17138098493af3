"""The targets of each period and season."""

from collections.abc import Mapping

from pydantic import ValidationError
from starlette.responses import Response

from greenhouse_edge.config.places import TARGET_KEYS
from greenhouse_edge.messages import TargetsInUse
from greenhouse_edge.requests import SetPoints
from greenhouse_edge.web.visit import Visit
from greenhouse_edge.web.words import Words


def show(visit: Visit) -> Response:
    in_use = visit.site.latest.get(TargetsInUse)
    was_refused = visit.outcome and visit.outcome.state == "refused"
    return visit.show(
        "targets",
        in_use=in_use,
        keys=TARGET_KEYS,
        typed=visit.outcome.form if visit.outcome and was_refused else {},
    )


def change(visit: Visit) -> Response:
    try:
        request = _request(visit.form, visit.words)
    except ValueError as error:
        return visit.refuse(str(error), then="/targets")
    return visit.ask(request, then="/targets")


def _request(form: Mapping[str, str], words: Words) -> SetPoints:
    """Only what was typed over is sent, so the rest stays inherited. An empty field returns to the file."""
    if form.get("do") == "undo":
        return SetPoints(undo=True)
    place = {"place": form["place"]} if "place" in form else {}
    edited = {key: form[key].strip() for key in TARGET_KEYS if form.get(key, "") != form.get(f"{key}_was", "")}
    if form.get("do") != "reset" and not edited:
        raise ValueError("every target was left as it was")
    if edited and form.get("unit") != words.temperature_unit:
        raise ValueError("the unit was changed after that form was opened")
    try:
        return SetPoints.model_validate(place | {key: _in_our_unit(key, text, words) for key, text in edited.items()})
    except ValidationError as error:
        key = str(next(iter(error.errors()[0]["loc"]), ""))
        raise (
            _impossible(key, edited[key], words) if key in edited else ValueError("that form makes no sense")
        ) from None


def _in_our_unit(key: str, text: str, words: Words) -> float | None:
    try:
        return words.ours(TARGET_KEYS[key].quantity, float(text)) if text else None
    except ValueError:
        raise _impossible(key, text, words) from None


def _impossible(key: str, text: str, words: Words) -> ValueError:
    label, quantity = TARGET_KEYS[key]
    return ValueError(f"“{label}” cannot be {text[:20]}\N{NO-BREAK SPACE}{words.symbol(quantity)}")
