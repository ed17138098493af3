"""Files as loggers, home automation and climate computers export them. Each holds the air in AIR."""

from dataclasses import replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import openpyxl
import pytest
import xlwt

from greenhouse_edge.importing.reader import read_files
from greenhouse_edge.importing.sheet import Hints
from greenhouse_edge.system.errors import UserError
from tests.parts import greenhouse

TEN = int(datetime.fromisoformat("2025-08-19T10:00Z").timestamp())
AIR = [(TEN, {"t_in": 21.0, "h_in": 70}), (TEN + 300, {"t_in": 21.2, "h_in": 71})]
UTC = Hints(timezone=ZoneInfo("UTC"))
HEADER = "Time,Temp (C),RH (%)"


@pytest.fixture
def read(tmp_path):
    def read(content, **hints):
        (tmp_path / "file").write_bytes(content if isinstance(content, bytes) else content.encode())
        history, read.notes = read_files([(tmp_path / "file", replace(UTC, **hints))])
        return list(history.samples())

    return read


def table(header=HEADER, row="2025-08-19 10:{m:02},{t},{h}", end=""):
    return "\n".join([header, row.format(m=0, t="21.0", h=70), row.format(m=5, t="21.2", h=71), end]).rstrip("\n")


@pytest.mark.parametrize(
    "text",
    [
        table(
            '"Plot Title: bay 2"\n"#","Date Time, GMT-05:00","Temp, °C (LGR S/N: 7, SEN S/N: 7)","RH, % (LGR S/N: 7)"',
            "{m},08/19/25 05:{m:02}:00 AM,{t},{h}",
        ),
        table("#,Date-Time (UTC),Ch: 1 - Temperature   (°C),Ch: 2 - RH (%) #77", "1,08/19/2025 10:{m:02}:00,{t},{h}"),
        table(HEADER + ",CO2", end=",,,\nMade with,a logger"),
        table(HEADER + ",CO2", end="Exported on 2025-08-20 09:00,by hand"),
        table("Stamp,,Temp (C),RH (%)", "2025-08-19,10:{m:02}:00,{t},{h}"),
        table("date,time,temperature ℃,humidity %RH", "2025.08.19,10:{m:02},{t},{h}"),
        table(",Outdoor,Indoor,\nTime,Temperature(℃),Temperature(℃),Humidity(%)", "2025-08-19 10:{m:02},,{t},{h}"),
        table(row="Tue Aug 19 2025 12:{m:02}:00 GMT+0200 (Central European Summer Time),{t},{h}"),
        table(row="Tue Aug 19 12:{m:02}:00 CEST 2025,{t},{h}"),
        table(row="2025-08-19 06:{m:02} EDT,{t},{h}"),
        table(row="19.08.2025 10.{m:02},{t},{h}"),
        table(row="10:{m:02} 19/08/2025,{t},{h}"),
        table(row="10:{m:02} AM AUG 19 2025,{t},{h}"),
        table("Time,Temperature,Humidity", "2025-08-19 10:{m:02},{t} °C,{h}%"),
        table("Time,Temperature,Humidity").replace("21.0", "69.8°F").replace("21.2", "70.16°F"),
        table("Device," + HEADER, "north,2025-08-19 10:{m:02},{t},{h}"),
        table("time,variable,value", "2025-08-19 10:{m:02},temperature,{t}\n2025-08-19 10:{m:02},humidity,{h}"),
        table(end="2025-08-19 10:05,21.21,71\n2025-08-19 10:05,,71"),
    ],
)
def test_each_layout_gives_the_same_air(read, text):
    assert read(text) == AIR


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_the_export_of_davis_own_cloud(read, encoding):
    names = ("Date & Time", "Inside Temp - °C", "Inside Hum - %", "Temp - °C", "Hum - %")
    text = table('"Serre à tomates"\n"' + '","'.join(names) + '"', '"19/8/25 10:{m:02} AM","24.0","40","{t}","{h}"')
    assert read(text.replace(".", ",").replace("\n", "\r\n").encode(encoding), station="inside") == AIR


def test_a_climate_computer_with_three_header_rows(read):
    text = table('"";"lucht";"rv"\n"";"Bay 1";"Bay 1"\n"";"°C";"%"', '"19-08-2025 10:{m:02}:00";{t};{h}').replace(
        ".", ","
    )
    assert read(text, columns=(("t_in", "lucht"), ("h_in", "rv"))) == AIR


def test_an_abbreviation_with_two_meanings_needs_the_zone(read):
    text = table(row="2025-08-19 04:{m:02} CST,{t},{h}")
    with pytest.raises(UserError, match="CST does not name one time zone"):
        read(text)
    assert read(text, timezone=ZoneInfo("America/Mexico_City")) == AIR


@pytest.mark.parametrize(
    "cells", [("1,020.5", "998.5"), ("1.020,5", "998,5"), ("1 020,5", "998,5"), ("1'020.5", "998.5")]
)
def test_thousands(read, cells):
    text = "time;t_in;h_in;radiation\n2025-08-19 10:00;21;70;{}\n2025-08-19 10:05;21;70;{}".format(*cells)
    assert [values["radiation"] for _, values in read(text)] == [1020.5, 998.5]


HOME_ASSISTANT = """entity_id,state,last_changed
sensor.bay_temperature,21.0,2025-08-19T10:00:12.345Z
sensor.bay_temperature,21.2,2025-08-19T10:05:31.000Z
sensor.bay_humidity,70,2025-08-19T10:00:40.000Z
sensor.bay_humidity,71,2025-08-19T10:04:02.000Z
sensor.lawn_temperature,unavailable,2025-08-19T10:00:01.000Z
sensor.lawn_temperature,9.5,2025-08-19T10:05:00.000Z
cover.shade,closed,2025-08-19T10:05:00.000Z
"""


def test_home_assistants_entities_are_named_as_columns_are(read):
    with pytest.raises(UserError, match=r"--column t_in.*sensor.bay_temperature, sensor.bay_humidity, sensor.lawn"):
        read(HOME_ASSISTANT)
    inside = (("t_in", "sensor.bay_temperature"), ("h_in", "sensor.bay_humidity"))
    assert read(HOME_ASSISTANT, columns=inside) == AIR
    more = (("t_out", "sensor.lawn_temperature"), ("curtain", "cover.shade"))
    assert read(HOME_ASSISTANT, columns=inside + more) == [
        AIR[0],
        (TEN + 300, AIR[1][1] | {"t_out": 9.5, "curtain": 1}),
    ]
    with pytest.raises(UserError, match=r"sensor\.bay_temp'"):
        read(HOME_ASSISTANT, columns=(inside[1], ("t_in", "sensor.bay_temp")))


@pytest.mark.parametrize("title", ["device", "Sensor ID", "Kas"])
def test_two_sensors_in_one_column_are_never_merged_whatever_it_is_called(read, title):
    rows = [
        f"{name},{TEN + 300 * step + late},{celsius + step / 5},{percent + step}"
        for step in range(4)
        for name, late, celsius, percent in (("bench", 20 + 60 * (step % 2), 21, 70), ("door", 50, 17, 50))
    ]
    text = "\n".join([f"{title},time,temperature,humidity", *rows])
    with pytest.raises(UserError, match=f"'{title}' names several sensors.*--sensor.*bench, door"):
        read(text)
    assert read(text, sensor="bench")[:2] == AIR


def test_one_sensor_of_a_column_can_be_inside_and_another_outside(read):
    text = table("device," + HEADER, "bench,2025-08-19 10:{m:02},{t},{h}\nlawn,2025-08-19 10:{m:02},9,90")
    found = read(text, columns=(("t_in", "bench"), ("t_out", "lawn")))
    assert found == [(time, values | {"t_out": 9, "h_out": 90}) for time, values in AIR]


@pytest.mark.parametrize(
    ("title", "options", "curtains", "said"),
    [
        ("Shade open (%)", (), ["0", "0.6"], "curtain means open; if it means drawn, give --full curtain=drawn"),
        ("Doek", ("--column", "curtain=Doek"), ["1", "0.4"], "means drawn; if it means open, give --full curtain=open"),
        ("Doek", ("--column", "curtain=Doek", "--full", "curtain=open"), ["0", "0.6"], "curtain means open\n"),
    ],
)
def test_an_actuators_direction_is_said_and_can_be_stated(tmp_path, title, options, curtains, said):
    (tmp_path / "in.csv").write_text(f"{HEADER},{title}\n2025-08-19T10:00Z,21,70,100\n2025-08-19T10:05Z,21,70,40\n")
    summary = greenhouse("import", tmp_path / "in.csv", *options, "--out", tmp_path / "out.csv", check=True).stdout
    assert [line.split(",")[-2] for line in (tmp_path / "out.csv").read_text().splitlines()[1:]] == curtains
    assert said in summary


def test_a_few_clashes_become_gaps_that_are_reported(read):
    rows = [f"{TEN + 300 * step},{20 + step / 10},70" for step in range(12)]
    found = read("\n".join([HEADER, *rows, f"{TEN + 600},25,70"]))
    assert [values.get("t_in") for _, values in found[:4]] == [20, 20.1, None, 20.3]
    assert any("lines 4 and 14; those values are left out" in note for note in read.notes)


@pytest.mark.parametrize("minutes", [10, 60])
@pytest.mark.parametrize("is_sorted_by_the_clock", [False, True])
def test_identical_rows_fill_both_rounds_of_the_repeated_hour(read, minutes, is_sorted_by_the_clock):
    zone, start = ZoneInfo("Europe/Amsterdam"), datetime.fromisoformat("2025-10-25T23:00Z")
    times = [start + timedelta(minutes=minute) for minute in range(0, 240, minutes)]
    rows = [f"{time.astimezone(zone):%F %R},18,80" for time in times]
    found = read("\n".join([HEADER, *(sorted(rows) if is_sorted_by_the_clock else rows)]), timezone=zone)
    assert [time for time, _ in found] == [time.timestamp() for time in times]


ROWS = [HEADER.split(","), ["2025-08-19 10:00", 21.0, 70], ["2025-08-19 10:05", 21.2, 71]]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path.read_bytes()


def test_the_sheet_with_the_data_is_found_or_asked_for(read, tmp_path):
    details = [[f"Option {number}", number] for number in range(60)]
    assert read(workbook(tmp_path / "a.xlsx", Details=details, Readings=ROWS)) == AIR
    two_houses = workbook(tmp_path / "b.xlsx", North=[*ROWS[:2], ["2025-08-19 10:05", 30, 50]], South=ROWS)
    with pytest.raises(UserError, match=r"--sheet NAME. It has: North, South"):
        read(two_houses)
    assert read(two_houses, sheet="south") == AIR


def test_a_workbook_of_excel_97(read, tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Log")
    for row, cells in enumerate(ROWS):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    book.save(tmp_path / "a.xls")
    assert read((tmp_path / "a.xls").read_bytes()) == AIR


SUITES = (
    ",Box,Box,Crop,Crop,Yard,Yard\n,,,Vue,Vue,Vue,Vue\nTime,Inside Temp - °C,Inside Hum - %" + ",Temp - °C,Hum - %" * 2
)
ENTITIES = "entity_id,state,last_changed,current_temperature,temperature"
AT = "2025-08-19T10:{m:02}Z"
BAY = "\n".join(["sensor.t,{t}," + AT, "sensor.h,{h}," + AT, "climate.bay,heat," + AT + ",{t},18"])
BY_ENTITY = (("t_in", "sensor.t"), ("h_in", "sensor.h"))
ROW = "2025-08-19 10:{m:02},"


@pytest.mark.parametrize(
    ("text", "hints"),
    [
        (table(SUITES, ROW + "19,45,{t},{h},13,85"), {"columns": (("t_in", "Crop Temp"), ("h_in", "Crop Hum"))}),
        (table(ENTITIES, BAY), {"columns": BY_ENTITY}),
        (table(HEADER + "\n,-,%"), {}),
        (table("Time,Zone,Temp (C),RH (%)", ROW + "North,{t},{h}\n" + ROW + "South,26,50"), {"sensor": "North"}),
        (table("Time,UTC offset,Temp (C),RH (%)", "2025-08-19 12:{m:02},+02:00,{t},{h}"), {}),
        (table("Timestamp,Date,Temp (C),RH (%)", ROW + "2025-08-19,{t},{h}"), {}),
        (
            table("Time (EDT),Temp (C),RH (%)", "2025-08-19 06:{m:02},{t},{h}"),
            {"timezone": ZoneInfo("America/Detroit")},
        ),
        (table("Time,Temperature_Celsius(°C),Relative_Humidity(calibrated 2.0%)", ROW + "{t},{h}%H"), {}),
        (f"{HEADER}\n{TEN}000000000,21.0,70\n{TEN + 300}000000000,21.2,71", {}),
        (
            table("time,field,value,bay", ROW + "temp,{t},a\n" + ROW + "rh,{h},a\n" + ROW + "temp,30,b"),
            {"sensor": "a"},
        ),
    ],
)
def test_the_right_sensor_and_time_are_found_among_others(read, text, hints):
    assert read(text, **hints) == AIR


def two_houses(title):
    rows = (
        f"2025-08-19 {10 + n // 12}:{n % 12 * 5:02},{'NS'[n % 2]},{21 + n / 10},{70 - n % 2 * 20}" for n in range(24)
    )
    return "\n".join([f"Time,{title},Temp (C),RH (%)", *rows])


@pytest.mark.parametrize(
    ("text", "hints", "cause"),
    [
        (table(SUITES, ROW + "19,45,{t},{h},13,85"), {"station": "inside"}, "several sensor suites.*Yard Temp"),
        (table(ENTITIES, BAY), {"columns": (("t_in", "climate.bay"),)}, "'heat', not a number"),
        (table(ENTITIES, BAY), {"sensor": "climate.bay"}, "could each be t_in"),
        (table(ENTITIES, BAY), {"columns": (("t_in", "sensor.t"), ("t_in", "sensor.h"))}, "could each be t_in"),
        (two_houses("Kas"), {}, "'Kas' names several sensors"),
        (table("Time,Outdoor Temp (C),RH (%),Greenhouse Temp (C)", ROW + "13,85,{t}"), {}, "inside or outside"),
        (
            table("Time,Indoor Temp (C),Indoor Humidity (%),CH1 Temp (C),CH1 Humidity (%)", ROW + "19,45,{t},{h}"),
            {"columns": (("t_in", "CH1 Temp"),)},
            "name the humidity too",
        ),
        (table("Time (EST),Temp (C),RH (%)"), {"timezone": ZoneInfo("America/Detroit")}, "--timezone=-05:00"),
    ],
)
def test_a_column_that_may_be_of_another_sensor_or_zone_is_not_guessed(read, text, hints, cause):
    with pytest.raises(UserError, match=cause):
        read(text, **hints)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (",Outdoor,,Indoor,\nTime,Temp (C),RH (%),Air temp (C),Humidity (%)", "13,85,{t},{h}"),
        ("Time,Outdoor Temp (C),Humidity (%),Indoor Temp (C),Indoor Humidity (%)", "13,85,{t},{h}"),
    ],
)
def test_the_outside_air_is_known_by_its_group_or_its_neighbour(read, header, row):
    assert read(table(header, ROW + row))[0][1] == {"t_in": 21, "h_in": 70, "t_out": 13, "h_out": 85}


@pytest.mark.parametrize("hints", [{}, {"full": (("curtain", "drawn"),)}])
def test_a_curtain_that_says_open_is_not_drawn_whatever_its_column_is_called(read, hints):
    assert read(table(HEADER + ",Shade closed", ROW + "{t},{h},open"), **hints)[0][1]["curtain"] == 0


def test_switches_keep_their_state_between_changes_and_the_highest_counts(read):
    air = [f"sensor.t,{21 + minute / 50},2025-08-19T10:{minute:02}Z" for minute in range(0, 30, 5)]
    changes = [("a", "on", 0), ("b", "on", 6), ("a", "off", 7), ("b", "off", 12), ("a", "unavailable", 21)]
    fans = [f"fan.{name},{state},2025-08-19T10:{minute:02}:00.1Z" for name, state, minute in changes]
    columns = (("t_in", "sensor.t"), ("vent", "fan.a"), ("vent", "fan.b"))
    samples = read("\n".join(["entity_id,state,last_changed", *air, *fans]), columns=columns)
    assert [values["vent"] for _, values in samples] == [1, 1, 1, 0, 0, 0]
