"""Where the page listens, and where a browser finds it."""

import ipaddress
import socket

from greenhouse_edge.config import Config
from greenhouse_edge.web.login.password import UNREADABLE, read_password

LOOPBACK = "127.0.0.1"
WHOLE_NETWORK = "0.0.0.0"  # not IPv6, where an address may be reachable from the internet
ON_THIS_COMPUTER = {WHOLE_NETWORK: LOOPBACK, "::": "::1"}


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def listening_host(config: Config) -> str:
    """Unless the config says otherwise, only a page with a password is open to the network."""
    has_password = read_password(config.site.state_dir) not in (None, UNREADABLE)
    return config.web.host or (WHOLE_NETWORK if has_password else LOOPBACK)


def address_of(host: str, port: int) -> str:
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def network_name() -> str:
    """Raspberry Pi OS announces it by multicast DNS."""
    return socket.gethostname().partition(".")[0].lower() + ".local"


def public_address(config: Config, host: str, port: int) -> str:
    """For a page that listens on this host and port."""
    return config.web.address or address_of(network_name() if host in ON_THIS_COMPUTER else host, port)
