"""What leaves the greenhouse: alarms through apprise, and the heartbeat. A slow network cannot hold up control."""

import threading
import time
import urllib.request
from collections.abc import Callable
from functools import partial
from typing import Any

from greenhouse_edge.config import Config
from greenhouse_edge.errors import Trouble, UserError
from greenhouse_edge.messages import Alarm

RETRY_SECONDS = 60.0


class _Courier:
    """Delivers in the background, and keeps trying. A newer job replaces a waiting one with the same key."""

    def __init__(self, subject: str) -> None:
        self._trouble = Trouble(subject)
        self._jobs: dict[str, Callable[[], object]] = {}
        self._changed = threading.Condition()
        threading.Thread(target=self._work, name=subject, daemon=True).start()

    def send(self, key: str, job: Callable[[], object]) -> None:
        with self._changed:
            self._jobs[key] = job
            self._changed.notify()

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._jobs)
                job = self._jobs.pop(key := next(iter(self._jobs)))
            try:
                problem = None if job() else "it was not accepted"
            except Exception as error:  # its text could hold the secret address
                problem = type(error).__name__
            self._trouble.report(problem and f"cannot deliver ({problem}); retrying")
            if problem:
                with self._changed:
                    self._jobs.setdefault(key, job)
                time.sleep(RETRY_SECONDS)


def _notifier(number: int, url: str) -> Any:
    try:
        import apprise
    except ModuleNotFoundError as error:
        raise UserError(
            'alarms.notify needs the `alerts` extra; in a checkout, run: pip install ".[alerts]"'
        ) from error
    notifier = apprise.Apprise()
    if not notifier.add(url):
        raise UserError(f"entry {number} of alarms.notify is not an address that apprise knows")
    return notifier


def _ping(url: str) -> bool:
    with urllib.request.urlopen(url, timeout=20):
        return True


class Outbound:
    def __init__(self, config: Config) -> None:
        self._site, self._url = config.site.name, config.alarms.heartbeat_url
        self._notifiers = [
            (_notifier(number, url.get_secret_value()), _Courier(f"entry {number} of alarms.notify"))
            for number, url in enumerate(config.alarms.notify, start=1)
        ]
        self._heart = _Courier("alarms.heartbeat_url") if self._url else None

    def tell(self, alarm: Alarm) -> None:
        state = "cleared" if not alarm.active else "acknowledged" if alarm.acknowledged else "ALARM"
        words = {"title": f"{self._site}: {alarm.name} {state}", "body": f"{alarm.text} ({alarm.time:%H:%M} UTC)"}
        for notifier, courier in self._notifiers:
            courier.send(alarm.name, partial(notifier.notify, **words, body_format="text"))

    def beat(self) -> None:
        if self._heart and self._url:
            self._heart.send("", partial(_ping, self._url.get_secret_value()))
