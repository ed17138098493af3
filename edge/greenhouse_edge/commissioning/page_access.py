"""Sets the page's password, and says how to reach the page from a phone."""

import ipaddress

import ifaddr

from greenhouse_edge.config import Config
from greenhouse_edge.web.login.password import random_password, set_password
from greenhouse_edge.web.serving.addresses import (
    ON_THIS_COMPUTER,
    address_of,
    is_loopback,
    listening_host,
    public_address,
)


def open_the_page(config: Config, password: str | None = None) -> str:
    """Without a password, it makes one up and shows it."""
    chosen = password or random_password()
    set_password(config.site.state_dir, chosen)
    if password:
        return f"The password is set. {_how_to_reach(config)}"
    return f"The page's password is {chosen}\nWrite it down, since it is not shown again. {_how_to_reach(config)}"


def _how_to_reach(config: Config) -> str:
    host, web = listening_host(config), config.web
    if not web.enabled:
        return "The page is turned off; delete web.enabled from the config to have it."
    address = public_address(config, host, web.port)
    if is_loopback(host) and not web.address:
        return f"The page is at {address}\nTo reach it from a phone, delete web.host from the config and restart `run`."
    by_number = [address_of(number, web.port) for number in _own_numbers()] if host in ON_THIS_COMPUTER else []
    return "While `run` is running, open this on a phone in the same network:\n  " + "\n  or ".join(
        [address, *by_number]
    )


def _own_numbers() -> list[str]:
    """For a phone that cannot look up a name that ends in .local."""
    numbers = [
        ipaddress.ip_address(str(found.ip))
        for adapter in ifaddr.get_adapters()
        for found in adapter.ips
        if found.is_IPv4
    ]
    return [str(number) for number in numbers if not (number.is_loopback or number.is_link_local)]
