"""A humidity must come from the same sensor as its temperature. Columns are given by their numbers."""

from greenhouse_edge.importing.names import key, meaning_of

type Columns = dict[str, list[int]]


def with_humidity_in_its_place(names: list[str], usual: Columns, asked: Columns) -> Columns:
    """`usual` are the columns that were recognised by their names. Raises ValueError where it cannot be told."""
    if "h_in" in asked or "h_in" not in usual:
        return usual
    humidities = usual["h_in"]
    if "t_in" in asked and "t_in" in usual and _has_another_humidity(names, usual):
        raise ValueError(
            f"{names[humidities[0]]!r} may belong to {names[usual['t_in'][0]]!r}; "
            'name the humidity too, as in --column h_in="NAME"'
        )
    chosen = usual | asked
    doubtful = [column for column in humidities if meaning_of(names[column]) == "h" and _follows_t_out(column, chosen)]
    if not doubtful or "h_out" in chosen:
        return usual
    if len(humidities) > len(doubtful):
        return usual | {"h_in": [column for column in humidities if column not in doubtful], "h_out": doubtful}
    name = names[doubtful[0]]
    raise ValueError(f'{name!r} could be inside or outside; give --column h_in="{name}" or --column h_out="{name}"')


def _has_another_humidity(names: list[str], usual: Columns) -> bool:
    recognised = {column for columns in usual.values() for column in columns}
    return any("hum" in key(name) for column, name in enumerate(names) if column not in recognised)


def _follows_t_out(column: int, chosen: Columns) -> bool:
    """Of the two temperatures, the outside one is the nearer on its left."""
    to_its_left = {other: name for name in ("t_in", "t_out") for other in chosen.get(name, []) if other < column}
    return bool(to_its_left) and to_its_left[max(to_its_left)] == "t_out"
