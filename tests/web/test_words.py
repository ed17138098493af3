"""The services' sentences in a grower's units."""

import pytest

from greenhouse_edge.climate.wording import degrees
from greenhouse_edge.config import Config
from greenhouse_edge.web.words import Words

CONFIG = Config.model_validate({"site": {"name": "house1", "timezone": "UTC", "state_dir": "."}})


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("36.0 °C inside; the limit is 35 °C", "96.8 °F inside; the limit is 95.0 °F"),
        ("it is -2.5 °C", "it is 27.5 °F"),
        (f"the inside sensor reads {degrees(5)} warmer than", "the inside sensor reads 9.0 °F warmer than"),
        ("the wind reached 15 m/s", "the wind reached 33.6 mph"),
        (
            "heat_below (20) must be at least 1 degree below temperature (20)",
            "“Heat below” (68.0 °F) must be at least 1.8 °F below “Cool above” (68.0 °F)",
        ),
        ("must lie 2 degrees inside frost_limit (8)", "must lie 3.6 °F inside the frost limit (46.4 °F)"),
    ],
)
def test_a_temperature_and_a_difference_are_converted_each_in_its_own_way(ours, theirs):
    assert Words(CONFIG, "F", now=0).text(ours).replace("\xa0", " ") == theirs
