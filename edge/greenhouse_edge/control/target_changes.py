"""The grower's changes to the targets of the config file: checked like the file, kept over a restart, and undone."""

from datetime import datetime

from greenhouse_edge.config import Control, Site
from greenhouse_edge.config.base import suggestion
from greenhouse_edge.config.places import (
    EVERYWHERE,
    TARGET_KEYS,
    Changes,
    Place,
    amended,
    displaced_by,
    places_of,
)
from greenhouse_edge.control.schedule import Schedule
from greenhouse_edge.messages import FrozenModel, PlaceTargets, TargetsInUse
from greenhouse_edge.requests import SetPoints
from greenhouse_edge.system.errors import log

IN_FORCE = "now"
MOST_UNDOS = 10
MOST_CHANGES = 60  # each is repeated in every decision, and kept for each undo


class SavedChanges(FrozenModel):
    present: Changes = {}
    earlier: list[Changes] = []
    file: Changes = {}
    """The file's own targets when these were saved."""


class TargetChanges:
    """Holds the changes, and the schedule that results from them."""

    def __init__(self, site: Site, settings: Control) -> None:
        self._site = site
        self._file = settings
        self._places = places_of(settings)
        self._in_file = {id_: place.own_targets(settings) for id_, place in self._places.items()}
        self._earlier: list[Changes] = []
        self.present: Changes = {}
        self.schedule = Schedule(site, settings)

    def take(self, request: SetPoints, now: datetime) -> str:
        """Returns what has been done. Raises ValueError, and changes nothing, if the request cannot be met."""
        if request.undo:
            return self._undo()
        place = self._place_for(request, now)
        where = self._places[place].name if place in self._places else "Every period"
        if request.named:
            changes = self._with(place, request.named)
            text = f"{where}: {', '.join(_described(*target) for target in request.named.items())}"
        elif request.place:
            changes = self.present | {place: {}}
            text = f"{where}: back to the config file"
        else:
            changes = {}
            text = "All targets are back to the config file"
        before = self.present
        self._adopt(changes)
        if self.present != before:
            self._earlier = [*self._earlier, before][-MOST_UNDOS:]
        return text

    def message(self, now: datetime) -> TargetsInUse:
        by_the_file = Schedule(self._site, self._file)
        places = {
            id_: PlaceTargets(
                name=place.name,
                targets=self.schedule.targets_of(place, self.schedule.season_at(now)),
                in_file=by_the_file.targets_of(self._places[id_], by_the_file.season_at(now)),
                own=list(place.own_targets(self.schedule.settings)),
            )
            for id_, place in places_of(self.schedule.settings).items()
        }
        in_force = self.schedule.place_in_force(now).id
        return TargetsInUse(time=now, places=places, in_force=in_force, changes=self.present, undos=len(self._earlier))

    def saved(self) -> SavedChanges:
        has_any = self.present or self._earlier
        return SavedChanges(present=self.present, earlier=self._earlier, file=self._in_file if has_any else {})

    def restore(self, saved: SavedChanges) -> None:
        """Where the file has been edited since, that is the grower's later word."""

        def is_unedited(place: str, target: str) -> bool:
            if place not in self._places:
                return place == EVERYWHERE
            then, now = saved.file.get(place, {}), self._in_file[place]
            return all(then.get(name) == now.get(name) for name in displaced_by([target]))

        kept = {
            place: {target: value for target, value in targets.items() if is_unedited(place, target)}
            for place, targets in saved.present.items()
        }
        if kept != saved.present:
            log.warning("dropping the changes to those targets that have since been edited in the config file")
        try:
            self._adopt(kept)
        except ValueError as error:
            log.warning("dropping the changes to the targets, which contradict the config file: %s", error)
        if saved.file == self._in_file:
            self._earlier = saved.earlier

    def _place_for(self, request: SetPoints, now: datetime) -> str:
        place = self.schedule.place_in_force(now).id if request.place == IN_FORCE else request.place or EVERYWHERE
        if place != EVERYWHERE and place not in self._places:
            raise ValueError(f"the config has no place {place!r}; {suggestion(place, self._places)}")
        if "average" in request.named and self._places.get(place, Place()).period:
            raise ValueError("a period has no average; change that of its season, or the usual one")
        return place

    def _with(self, place: str, named: dict[str, float | None]) -> Changes:
        """The latest word counts, so a change everywhere also displaces those made to single places."""
        displaced = displaced_by(named)
        changes = dict(self.present)
        for id_ in self.present if place == EVERYWHERE else self.present.keys() & {place}:
            changes[id_] = {target: value for target, value in changes[id_].items() if target not in displaced}
        is_covered = bool(set(displaced) & changes.get(EVERYWHERE, {}).keys())
        in_file = {} if is_covered else self._in_file.get(place, {})
        news = {target: value for target, value in named.items() if value is not None and value != in_file.get(target)}
        return changes | {place: changes.get(place, {}) | news}

    def _undo(self) -> str:
        if not self._earlier:
            raise ValueError("there is no change to undo")
        self._adopt(self._earlier[-1])
        self._earlier = self._earlier[:-1]
        return "The last change to the targets is undone"

    def _adopt(self, changes: Changes) -> None:
        if sum(map(len, changes.values())) > MOST_CHANGES:
            raise ValueError(f"at most {MOST_CHANGES} targets can differ from the config file; write them into it")
        settings = amended(self._file, changes)
        settings.check(lambda season, period: f"{Place(season, period).name}: ")
        self.present = {place: targets for place, targets in changes.items() if targets}
        self.schedule = Schedule(self._site, settings)


def _described(target: str, value: float | None) -> str:
    label, quantity = TARGET_KEYS[target]
    return f"“{label}” is {'as in the config file' if value is None else quantity.shown(value)}"
