"""Keeps the page listening where it should. It never holds up the service."""

from typing import TYPE_CHECKING

from greenhouse_edge.system.errors import FaultLog, log
from greenhouse_edge.web.serving.addresses import listening_host, public_address
from greenhouse_edge.web.site import LiveSite

if TYPE_CHECKING:
    from greenhouse_edge.web.serving.listener import Listener


class WebServer:
    """Starts the listener, and moves it when the password is set or removed."""

    def __init__(self, site: LiveSite) -> None:
        self._site = site
        self._fault_log = FaultLog("page")
        self._listener: Listener | None = None
        self.address: str | None = None

    def start(self) -> None:
        """Call it now and then. If the port is taken, it tries again the next time."""
        config = self._site.config
        host = listening_host(config)
        if not config.web.enabled or (self._listener and self._listener.host == host):
            return
        from greenhouse_edge.web.serving.listener import Listener  # 12 MB, for those who use it

        self.close()
        try:
            self._listener = Listener(self._site, host, config.web.port)
        except OSError as error:
            where = f"{host}:{config.web.port}"
            self._fault_log.report(f"cannot listen on {where} ({error.strerror}); give each site its own web.port")
            return
        self.address = public_address(config, host, self._listener.port)
        log.info("the page is at %s", self.address)

    def close(self) -> None:
        if self._listener:
            self._listener.close()
        self._listener = self.address = None
