"""Each kind of slow work has its own threads, so that none can hold up another, or `/health`.

The threads are few and always the same, since each keeps the memory that it has once needed.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

MOST_WAITING = 8
Result = TypeVar("Result")


class Lane:
    """Only the server's own thread calls it."""

    def __init__(self, threads: int) -> None:
        self._pool = ThreadPoolExecutor(threads, "web")
        self._unfinished = 0

    @property
    def is_full(self) -> bool:
        return self._unfinished >= MOST_WAITING

    async def run(self, work: Callable[[], Result]) -> Result:
        self._unfinished += 1
        try:
            return await asyncio.wrap_future(self._pool.submit(work))
        finally:
            self._unfinished -= 1

    async def stream(self, texts: Iterator[str]) -> AsyncIterator[str]:
        """A slow client holds no thread while it takes a piece."""
        while (text := await self.run(lambda: next(texts, None))) is not None:
            yield text

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)


class Lanes(NamedTuple):
    looking: Lane
    acting: Lane
    """It waits for the controller's reply."""
    history: Lane
    hashing: Lane


def new_lanes() -> Lanes:
    return Lanes(looking=Lane(1), acting=Lane(2), history=Lane(1), hashing=Lane(1))
