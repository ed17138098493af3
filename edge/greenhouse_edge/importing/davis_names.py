"""The columns of a Davis station, as WeatherLink and weewx name them. There, "outside" is wherever the suite stood."""

from greenhouse_edge.importing.names import split_unit
from greenhouse_edge.importing.sheet import Hints, Sheet

RECORD = ["dateTime", "outTemp", "inTemp", "outHumidity", "inHumidity", "windSpeed", "radiation"]
"""Our names for the columns of a binary file. They are weewx's."""
_ALIASES = {
    "outside_temperature": ("tempout", "outtemp", "temp"),
    "outside_humidity": ("outhum", "outhumidity", "hum"),
    "inside_temperature": ("intemp", "insidetemp"),
    "inside_humidity": ("inhum", "inhumidity", "insidehum"),
    "wind": ("windspeed", "avgwindspeed"),
    "radiation": ("solarrad", "radiation"),
    **{
        f"extra_{kind}_{n}": (f"{short}{ordinal}",)
        for n, ordinal in enumerate(("2nd", "3rd", "4th", "5th", "6th", "7th", "8th"), start=1)
        for kind, short in (("temperature", "temp"), ("humidity", "hum"))
    },
}
_SIGNS = ({"tempout", "outhum"}, {"outtemp", "outhumidity"}, {"arcint"}, {"insidetemp", "insidehum", "temp", "hum"})


def has_several_suites(sheet: Sheet) -> bool:
    return "temp" in sheet.repeated and any(split_unit(name)[0] == "insidetemp" for name in sheet.names)


def fields_in(names: list[str]) -> dict[str, int]:
    """The column of each of the console's fields. Empty unless the names are WeatherLink's or weewx's."""
    keys = [split_unit(name)[0] for name in names]
    if not any(sign <= set(keys) for sign in _SIGNS):
        return {}
    return {field: keys.index(alias) for field, aliases in _ALIASES.items() for alias in aliases[::-1] if alias in keys}


def variables_of(found: dict[str, int], hints: Hints, notes: list[str]) -> dict[str, list[int]]:
    if hints.station is None:
        raise ValueError(
            "a Davis console calls its sensor suite 'outside' wherever that stood; say where with --station inside "
            "(in the crop) or --station outside"
        )
    fields = hints.fields[hints.station]
    if hints.station == "inside" and not found.keys() & {"outside_temperature", "outside_humidity"}:
        notes.append("there is no sensor suite in it, so the console's own sensor is taken for the greenhouse air")
        fields = {"t_in": "inside_temperature", "h_in": "inside_humidity"}
    return {variable: [found[field]] for variable, field in fields.items() if field in found}
