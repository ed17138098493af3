"""Which reports say what the equipment does, and not only what a board's relays do."""


class WiringProof:
    """In shadow mode, a board that is not wired yet says "off" while the old controls run the equipment.

    Nothing ever switches such a board. So in that mode a device's reports count only once they have changed.
    """

    def __init__(self, is_shadow: bool) -> None:
        self._is_shadow = is_shadow
        self._first_levels: dict[str, float] = {}
        self._have_changed: set[str] = set()

    def believed(self, name: str, reported: float | None) -> float | None:
        if reported is None or not self._is_shadow:
            return reported
        if reported != self._first_levels.setdefault(name, reported):
            self._have_changed.add(name)
        return reported if name in self._have_changed else None
