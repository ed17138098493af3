"""Each kind of slow work has its own threads, so that none can hold up another, or `/health`.

The threads are few and always the same, since each keeps the memory that it has once needed.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

MOST_WAITING = 8  # more would wait for longer than anybody does


class WorkQueue:
    """Only the server's own thread calls it."""

    def __init__(self, threads: int) -> None:
        self._pool = ThreadPoolExecutor(threads, "web")
        self._unfinished = 0

    @property
    def is_full(self) -> bool:
        return self._unfinished >= MOST_WAITING

    async def run[Result](self, work: Callable[[], Result]) -> Result:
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


class WorkQueues(NamedTuple):
    looking: WorkQueue
    acting: WorkQueue
    """It waits for the controller's reply."""
    history: WorkQueue
    hashing: WorkQueue


def new_queues() -> WorkQueues:
    """A second thread only helps with work that waits."""
    return WorkQueues(looking=WorkQueue(1), acting=WorkQueue(2), history=WorkQueue(1), hashing=WorkQueue(1))
