"""Every house on the broker, the most pressing first."""

from typing import NamedTuple
from urllib.parse import urlsplit

from starlette.responses import Response

from greenhouse_edge.climate.numbers import HOUR
from greenhouse_edge.messages import Level, Summary
from greenhouse_edge.monitoring.houses import HeardHouse
from greenhouse_edge.monitoring.notices import LEVELS
from greenhouse_edge.web.serving.addresses import address_of, is_loopback, network_name
from greenhouse_edge.web.visit import Visit


class Card(NamedTuple):
    name: str
    level: Level
    headline: str
    summary: Summary | None = None
    """Only while it is fresh."""
    link: str | None = None


def show(visit: Visit) -> Response:
    own = visit.site.summary(page=None)
    cards = [Card(visit.config.site.name, own.level, own.headline, own, link="/")]
    cards += [_card(visit, name, house) for name, house in visit.site.houses.by_name.items()]
    return visit.show("houses", cards=sorted(cards, key=lambda card: (LEVELS.index(card.level), card.name)))


def _card(visit: Visit, name: str, house: HeardHouse) -> Card:
    summary = house.summary
    if summary is None:
        headline = "It has sent no summary yet; it may run an older release" if house.is_online else "Offline"
        return Card(name, "warning" if house.is_online else "alarm", headline)
    link = _link(visit, summary.page) if summary.page else None
    valid_seconds = min(summary.valid_until.timestamp() - summary.time.timestamp(), HOUR)
    if not house.is_online or abs(visit.now - house.heard_at) > valid_seconds:
        return Card(name, "alarm", f"No word since {visit.words.moment(house.heard_at)}", link=link)
    return Card(name, summary.level, summary.headline, summary, link)


def _link(visit: Visit, page: str) -> str | None:
    """A house on this computer is reached in the way that this one was."""
    try:
        host, port = urlsplit(page).hostname, urlsplit(page).port
    except ValueError:
        return None
    if host == network_name() and port and page.startswith("http:"):
        return address_of(visit.request.url.hostname or host, port)
    return page if visit.is_local or not is_loopback(host) else None
