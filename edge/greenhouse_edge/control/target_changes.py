"""The grower's changes to the targets of the config file: checked like the file, kept over a restart, and undone."""

from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta

from greenhouse_edge.config import Control, Site
from greenhouse_edge.config.base import suggestion
from greenhouse_edge.config.places import TARGET_KEYS, Changes, Place, amended, displaced_by, everywhere, places_of
from greenhouse_edge.control.schedule import Schedule
from greenhouse_edge.messages import FrozenModel, PlaceTargets, TargetsInUse
from greenhouse_edge.requests import SetPoints
from greenhouse_edge.system.errors import log

IN_FORCE = "now"
MOST_UNDOS = 10
MOST_CHANGES = 120  # each is repeated in every decision, and kept for each undo
DROPPED_SHOWN_FOR = timedelta(days=1)

Wish = Mapping[str, float | None]
"""By target. None returns it to the file."""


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
        self._dropped: list[str] = []
        self._restored_at: datetime | None = None
        self.present: Changes = {}
        self.schedule = Schedule(site, settings)

    def take(self, request: SetPoints, now: datetime) -> str:
        """Returns what has been done. Raises ValueError, and changes nothing, if the request cannot be met."""
        before, old_places = self.present, self.message(now).places
        if request.undo and not self._earlier:
            raise ValueError("there is no change to undo")
        self._adopt(self._earlier[-1] if request.undo else self._asked_for(request, now))
        self._dropped = []
        if request.undo:
            self._earlier = self._earlier[:-1]
        elif self.present != before:
            self._earlier = [*self._earlier, before][-MOST_UNDOS:]
        done = "; ".join(self._differences(before, old_places, now)) or "The targets were like that already"
        return f"The last change is undone. {done}" if request.undo else done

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
        is_news = self._restored_at is not None and now - self._restored_at < DROPPED_SHOWN_FOR
        return TargetsInUse(
            time=now,
            places=places,
            in_force=self.schedule.place_in_force(now).id,
            changes=self.present,
            undos=len(self._earlier),
            dropped=self._dropped if is_news else [],
        )

    def saved(self) -> SavedChanges:
        has_any = self.present or self._earlier
        return SavedChanges(present=self.present, earlier=self._earlier, file=self._in_file if has_any else {})

    def restore(self, saved: SavedChanges, now: datetime) -> None:
        """Where the file has been edited since, that is the grower's later word. All else is kept, if it still fits."""
        kept: Changes = {}
        for id_, targets in saved.present.items():
            for target, value in targets.items():
                if id_ not in self._places:
                    self._drop(id_, target, "The config file no longer has that period or season")
                elif all(
                    saved.file.get(id_, {}).get(key) == self._in_file[id_].get(key) for key in displaced_by([target])
                ):
                    kept[id_] = kept.get(id_, {}) | {target: value}
        if self._contradiction_in(kept):
            kept = self._as_many_as_fit(kept)
        self._adopt(kept)
        self._restored_at = now
        if kept == saved.present and saved.file == self._in_file:
            self._earlier = saved.earlier

    def _as_many_as_fit(self, changes: Changes) -> Changes:
        fitting: Changes = {}
        for id_, targets in changes.items():
            if not self._contradiction_in(fitting | {id_: targets}):  # the two ends of a band may only fit together
                fitting[id_] = targets
                continue
            for target, value in targets.items():
                trial = self._with(fitting, id_, {target: value})
                if problem := self._contradiction_in(trial):
                    self._drop(id_, target, problem)
                else:
                    fitting = trial
        return fitting

    def _drop(self, id_: str, target: str, why: str) -> None:
        self._dropped.append(f"The change to “{TARGET_KEYS[target].label}” in “{id_}” is dropped. {why}")
        log.warning("%s", self._dropped[-1])

    def _asked_for(self, request: SetPoints, now: datetime) -> Changes:
        if request.place is None:
            changes = self.present if request.named else {}
            for id_, wish in everywhere(self._file, request.named).items():
                changes = self._with(changes, id_, wish)
            return changes
        id_ = self.schedule.place_in_force(now).id if request.place == IN_FORCE else request.place
        if id_ not in self._places:
            raise ValueError(f"the config has no place {id_!r}; {suggestion(id_, self._places)}")
        if "average" in request.named and self._places[id_].period:
            raise ValueError("a period has no average; change that of its season, or the usual one")
        return self._with(self.present, id_, request.named or dict.fromkeys(TARGET_KEYS))

    def _with(self, changes: Changes, id_: str, wish: Wish) -> Changes:
        displaced, in_file = displaced_by(wish), self._in_file[id_]
        kept = {target: value for target, value in changes.get(id_, {}).items() if target not in displaced}
        new = {target: value for target, value in wish.items() if value is not None and value != in_file.get(target)}
        return changes | {id_: kept | new}

    def _contradiction_in(self, changes: Changes) -> str | None:
        if sum(map(len, changes.values())) > MOST_CHANGES:
            return f"at most {MOST_CHANGES} targets can differ from the config file; write them into it"
        try:
            amended(self._file, changes).check(lambda season, period: f"{Place(season, period).name}: ")
        except ValueError as error:
            return str(error)
        return None

    def _adopt(self, changes: Changes) -> None:
        if problem := self._contradiction_in(changes):
            raise ValueError(problem)
        self.present = {id_: targets for id_, targets in changes.items() if targets}
        self.schedule = Schedule(self._site, amended(self._file, self.present))

    def _differences(self, before: Changes, old_places: Mapping[str, PlaceTargets], now: datetime) -> Iterator[str]:
        settings, new_places = self.schedule.settings, self.message(now).places
        for id_, place in places_of(settings).items():
            for target, (label, quantity) in TARGET_KEYS.items():
                if before.get(id_, {}).get(target) == self.present.get(id_, {}).get(target):
                    continue
                old, new = (places[id_].targets.get(target) for places in (old_places, new_places))
                was, is_now = ("not set" if value is None else f"{value:g} {quantity.symbol}" for value in (old, new))
                in_vain = ", but every period has its own" if place.is_overruled_in(settings, target) else ""
                yield f"{place.name}: “{label}” was {was}, and is now {is_now}{in_vain}"
