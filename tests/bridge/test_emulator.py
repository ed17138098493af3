from datetime import datetime, timedelta

import pytest
from weewx.drivers.vantage import Vantage


@pytest.mark.parametrize("loop_request", [1, 2, 3])
def test_weewx_reads_the_right_values(inside, loop_request):
    inside.fields |= {"outside_temperature": -20, "wind": 4.47, "radiation": 640}
    station = Vantage(type="serial", port=str(inside.path), loop_request=loop_request)
    try:
        packets = list(station.genDavisLoopPackets(2))
        inside.fields = {}
        dashed = next(station.genDavisLoopPackets(1))
    finally:
        station.closePort()
    assert (station.hardware_name, station.archive_interval, len(packets)) == ("Vantage Vue", 300, 2)
    expected = {"outTemp": -4, "outHumidity": 70, "inTemp": 68, "inHumidity": 40, "windSpeed": 10, "radiation": 640}
    for packet in packets:
        assert {name: packet[name] for name in expected} == pytest.approx(expected)
        assert packet["windSpeed10"] == pytest.approx(10)
    assert {dashed.get(name) for name in expected} == {None}


def test_weewx_downloads_the_archive(inside):
    start = datetime.fromisoformat("2026-06-01T12:00")
    for number in range(2600):
        inside.logger.log(start + timedelta(minutes=5 * number), inside.fields | {"outside_humidity": number % 100})
    station = Vantage(type="serial", port=str(inside.path))
    try:
        records = list(station.genArchiveRecords((start + timedelta(minutes=5 * 2552)).timestamp()))
    finally:
        station.closePort()
    assert [(record["outTemp"], record["outHumidity"]) for record in records] == [(86, n) for n in range(53, 100)]
