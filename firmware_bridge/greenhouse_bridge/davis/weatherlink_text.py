"""WeatherLink's text files, whose column names take two rows."""

import re
from itertools import zip_longest

_LOWER_ROW = re.compile(r'\s*"?Date"?([\t,;]|\s+)"?Time\b', re.IGNORECASE)
_UPPER_ROW = re.compile(r"\b(Temp|In|Out|Arc\.)\b", re.IGNORECASE)


def header(upper: str, lower: str) -> tuple[list[str], str | None] | None:
    """The column names and the delimiter (None for right-aligned columns), if these two lines are such a header."""
    found = _LOWER_ROW.match(lower)
    if not (found and _UPPER_ROW.search(upper) and upper[:1] in ' \t,;"'):
        return None
    delimiter = found[1] if found[1] in "\t,;" else None
    if delimiter:
        pairs = list(zip_longest(upper.split(delimiter), lower.split(delimiter), fillvalue=""))
    else:
        # Some upper cells are blank and some hold a space, so pair by position. They can end a little further right.
        words = [(word.end(), word[0]) for word in re.finditer(r"\S+", lower)]
        above: dict[int, str] = {}
        for word in re.finditer(r"\S+", upper):
            column = next((end for end, _ in words if end + 1 >= word.end()), 0)
            above[column] = f"{above.get(column, '')} {word[0]}"
        pairs = [(above.get(end, ""), word) for end, word in words]
    return [" ".join(f"{a} {b}".replace('"', "").split()) for a, b in pairs], delimiter
