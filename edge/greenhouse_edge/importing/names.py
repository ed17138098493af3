"""What a column's name says: which variable it is, in which unit, and in which zone."""

import re
import unicodedata
from functools import lru_cache

from greenhouse_edge.climate.numbers import HOUR, MINUTE
from greenhouse_edge.climate.variables import TABLE, VARIABLES

LONGEST_NAME = 200
_QUANTITIES = {
    "t": "t|temp|temperature|(temperature)?(celsius|fahrenheit)",
    "h": "h|rh|hum|humidity|relhum|relativehumidity",
}
_PLACES = {
    "in": "in|inside|indoor|int|interior|internal|greenhouse|gh",
    "out": "out|outside|outdoor|ext|exterior|external|weatherstation",
}
AIR = {kind: f"(air|current)?({words})(air)?" for kind, words in _QUANTITIES.items()}
"""A temperature or a humidity that does not say where it was measured."""
_PATTERNS = {
    **{f"{k}_{p}": f"({place}){air}|{air}({place})" for k, air in AIR.items() for p, place in _PLACES.items()},
    **AIR,
    "wind": "(avg|mean|average)?(wind(sp|spd|speed)?|ws)(avg|mean)?",
    "radiation": "(solar|global)?(rad|radiation|irradiance)|solar|iglob|ghi",
    **{name: name.replace("_", "") for name in VARIABLES if TABLE[name].history == "optional"},
    "curtain": "curtain|(curtain|shade)(open|closed|drawn)",
    "date": "date|datum|fecha",
    "time": "(local|utc|gh|formatted|unix)?(time|timestamp|datetime|date|epoch)(local|utc)?|tijd|hora"
    "|last(changed|updated)|(created|recorded|measured)(at)?",
    "sensor": "(entity|sensor|device|probe|logger|node|station)(id|name)?"
    "|location|channel|house|compartment|topic|field|variable|parameter|metric|measurement|name",
    "value": "state|value|reading",
    "unit": "units?|unitofmeasurement",
}
_UNIT = r"(?:°|deg(?:rees)?[ _]?)?[CF]|celsius|fahrenheit|m/?s|m_s|km/?h|kph|mph|k(?:no)?ts?|%(?: ?r?h)?|pct|w/?_?m\^?2"
_TRAILING_UNIT = re.compile(rf"\s*[(\[]\s*([^)\]]*?)\s*[)\]]\s*$|(?:[\s_]+|(?=[°%]))({_UNIT})\s*$", re.IGNORECASE)
# A logger's serial number or channel, as in "(LGR S/N: 111)", "#111" and "Ch: 1 - ", or its calibration.
_REMARK = re.compile(r"\([^)]*(?:[:#]|calibrated)[^)]*\)|#\s*\d+|^ch:?\s*\d+\s*-", re.IGNORECASE)
_ZONE = re.compile(r"\b(?:UTC|GMT)\s*(?:([+-])\s*(\d\d?)(?::?(\d\d))?)?", re.IGNORECASE)


def key(name: str) -> str:
    """Two names with one key differ only in case and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def split_unit(name: str) -> tuple[str, str]:
    """The keys of a name, and of what stands at its end as a unit would. "(outside)" is part of the name."""
    plain = _REMARK.sub("", unicodedata.normalize("NFKC", name[:LONGEST_NAME].replace("º", "°")))
    found = _TRAILING_UNIT.search(plain)
    unit = key((found[1] or found[2] or "").replace("%", "pct")) if found else ""
    if not found or re.fullmatch("|".join(_PLACES.values()), unit):
        return key(plain), ""
    return key(plain[: found.start()]), unit


def unit_in(text: str) -> str:
    """The key of a text that is only a unit, such as "°C". It is empty for any other."""
    name, unit = split_unit(f"x {text.strip(' ()[]')}")
    return unit if name == "x" else ""


def stated_offset(name: str) -> int | None:
    """The seconds from UTC that a time column's name gives, as in "Time (UTC+2)"."""
    found = _ZONE.search(name.replace("_", " "))
    if not found:
        return None
    sign, hours, minutes = found.groups(default="0")
    return (-1 if sign == "-" else 1) * (HOUR * int(hours) + MINUTE * int(minutes))


def stated_abbreviation(name: str) -> str | None:
    """Of a time zone, as in "Time (EST)"."""
    found = re.search(r"\(([A-Z]{2,4}T)\)", name)
    return found[1] if found else None


def stated_date_order(name: str) -> str | None:
    """As in "Time (dd/mm/yyyy)"."""
    found = re.search(r"(dd\Wmm|mm\Wdd)\Wyy", name.lower())
    return ("dmy" if found[1].startswith("dd") else "mdy") if found else None


@lru_cache(maxsize=4096)
def meaning_of(name: str) -> str | None:
    """A variable, a key of AIR, or `date`, `time`, `sensor`, `value` or `unit`."""
    bare = split_unit(_ZONE.sub("", name[:LONGEST_NAME]))[0]
    return next((meaning for meaning, pattern in _PATTERNS.items() if re.fullmatch(pattern, bare)), None)


def matching(wanted: str, names: list[str]) -> list[int]:
    """The places of the names that a user means: as typed, or else as near to that as any is."""
    for spelling in (str.strip, key, lambda name: split_unit(name)[0]):
        if places := [place for place, name in enumerate(names) if spelling(name) == spelling(wanted) != ""]:
            return places
    return []
