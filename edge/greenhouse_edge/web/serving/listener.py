"""Uvicorn, on a thread beside the service's own."""

import asyncio
import socket
import threading
from collections import Counter
from concurrent.futures import Future
from typing import override

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from greenhouse_edge.web.serving.app import HEADERS, app_for
from greenhouse_edge.web.serving.work_queues import new_queues
from greenhouse_edge.web.site import LiveSite

MOST_CONNECTIONS = 64  # ten browsers' worth, and far from the limit on open files
STOP_SECONDS = 1


class _MakingRoom(H11Protocol):
    """When the server is full, the client with the most connections loses its oldest. So a newcomer always gets in."""

    is_dropped = False

    @override
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.opened_at = self.loop.time()
        self.host = self.client[0] if self.client else ""
        living = [other for other in self.connections if isinstance(other, _MakingRoom) and not other.is_dropped]
        if len(living) > MOST_CONNECTIONS:
            held_by = Counter(other.host for other in living)
            dropped = max(living, key=lambda other: (held_by[other.host], -other.opened_at))
            dropped.is_dropped = True
            dropped.transport.abort()


class Listener(uvicorn.Server):
    """Serves the page from the moment that it is made. Raises OSError if it cannot have the port."""

    def __init__(self, site: LiveSite, host: str, port: int) -> None:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listening = socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
        listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms for its body
        self.host = host
        self._queues = new_queues()
        self.port: int = listening.getsockname()[1]
        self._stopped: Future[None] = Future()
        settings = uvicorn.Config(
            app_for(site, host, self._queues),
            loop="asyncio",
            http=_MakingRoom,
            ws="none",
            lifespan="off",
            backlog=2 * MOST_CONNECTIONS,
            log_config=None,
            log_level="error",  # a line for each request, or each piece of nonsense, would fill the journal
            access_log=False,
            timeout_graceful_shutdown=STOP_SECONDS,
        )
        super().__init__(settings)
        self.server_state.default_headers = [(name.lower().encode(), value.encode()) for name, value in HEADERS]
        self._thread = threading.Thread(target=self.run, args=([listening],), name="web", daemon=True)
        self._thread.start()

    @override
    async def main_loop(self) -> None:
        """Uvicorn's own wakes ten times a second, which would cost more than all our forecasting and planning."""
        await asyncio.wrap_future(self._stopped)
        for connection in list(self.server_state.connections):
            connection.transport.abort()

    def close(self) -> None:
        self._stopped.set_result(None)
        self._thread.join(2 * STOP_SECONDS)
        for queue in self._queues:
            queue.close()
