import re
from datetime import timedelta

from greenhouse_bridge.emulator import Emulator
from greenhouse_edge.config import load_config
from greenhouse_edge.web.login.password import read_password
from greenhouse_edge.web.serving.addresses import listening_host
from tests.parts import Subscriber, eventually, greenhouse, write_config


def test_init_shows_each_console_and_writes_what_it_is_told(tmp_path, inside):
    path = tmp_path / "north.toml"
    (tmp_path / "mqtt-password").write_text("secret")
    with Emulator(tmp_path / "yard", {"outside_temperature": 5, "outside_humidity": 90, "wind": 2}) as yard:
        ports = ("--port", yard.path, "--port", tmp_path / "none", "--port", inside.path)
        answers = "2\n1\n\nMars\nEurope/Amsterdam\n52,03 4,53\n52.03, 4.53\n"
        said = greenhouse("init", "--config", path, *ports, input=answers, check=True).stdout
    assert all(
        text in said for text in ("sensor suite: 5.0 °C, 90 %, 2.0 m/s", "sensor suite: 30.0 °C", "does not exist")
    )
    config = load_config(path)
    assert (config.stations.inside.port, config.stations.outside.port) == (str(inside.path), str(yard.path))
    assert (config.site.name, config.site.timezone.key, config.site.position) == (
        "north",
        "Europe/Amsterdam",
        (52.03, 4.53),
    )
    assert (config.control.shadow, config.mqtt.username, path.stat().st_mode & 0o777) == (True, "greenhouse", 0o640)
    password = re.search(r"password is (\S+)", said)[1]
    assert read_password(config.site.state_dir).matches(password)
    assert (listening_host(config), ".local:8080/" in said) == ("0.0.0.0", True)
    assert "exists" in greenhouse("init", "--config", path).stderr


def test_init_with_one_console_whose_suite_is_outdoors(tmp_path, inside):
    greenhouse("init", "--config", tmp_path / "a.toml", "--port", inside.path, input="n\ny\n\n\n\n", check=True)
    fields = load_config(tmp_path / "a.toml").fields["inside"]
    assert (fields["t_in"], fields["t_out"]) == ("inside_temperature", "outside_temperature")


def test_doctor_names_each_fault_and_its_cure(tmp_path, inside, mosquitto):
    (tmp_path / "acl").write_text("topic read #\n")
    mosquitto.start("allow_anonymous true", f"acl_file {tmp_path / 'acl'}")
    (tmp_path / "state/models").mkdir(parents=True)
    (tmp_path / "state/models/in-use.json").write_text("{")
    (tmp_path / "state/history.sqlite").write_bytes(b"rot" * 999)
    inside.battery_low, now = True, inside.clock
    inside.clock = lambda: now() + timedelta(hours=30)
    config = write_config(tmp_path, mosquitto.port, f'[stations.outside]\nport = "{tmp_path / "none"}"')
    result = greenhouse("doctor", "--config", config)
    faults = [line for line in result.stdout.splitlines() if line.startswith("FAIL")]
    cures = (
        "install the model again",
        "restore a backup",
        "access list",
        "access list",
        "replace it",
        "check the cable",
    )
    assert (result.returncode, [cure in fault for cure, fault in zip(cures, faults, strict=True)]) == (1, [True] * 6)
    assert "minutes off" in result.stdout
    assert (tmp_path / "state/history.sqlite").read_bytes() == b"rot" * 999


def test_doctor_and_status_beside_the_running_services(tmp_path, inside, mosquitto, start):
    config = write_config(tmp_path, mosquitto.port)
    assert "cannot connect" in greenhouse("status", "--config", config).stderr
    mosquitto.start()
    stopped = greenhouse("status", "--config", config)
    assert (stopped.returncode, "run is OFFLINE" in stopped.stdout) == (1, True)
    with Subscriber(mosquitto.port) as subscriber:
        for role in ("run", "control"):
            start(role, "--config", config)
        eventually(lambda: subscriber.json("control"))
        status, doctor = (
            greenhouse(command, "--config", config, check=True).stdout for command in ("status", "doctor")
        )
        assert subscriber.texts("status") == ["online"]
    assert all(text in status for text in ("30.0 °C, 70 %", "30 min", "feedback: cooling to stay under 25.0 °C"))
    assert all(text in doctor for text in ("ok    inside station: t_in 30, h_in 70", "can write and read"))


def test_the_equipment_that_init_suggests_loads_and_doctor_knows_it(tmp_path, inside, mosquitto):
    mosquitto.start()
    path = tmp_path / "a.toml"
    greenhouse("init", "--config", path, "--port", inside.path, input="y\n\n\n\n", check=True)
    text = re.sub(r"^# (\[\[|\w+ = [\"\d])", r"\1", path.read_text(), flags=re.MULTILINE)
    path.write_text(text.replace("port = 1883", f"port = {mosquitto.port}"))
    said = greenhouse("doctor", "--config", path).stdout
    assert "equipment: extractors (1), shade (1), roof vents (1), heating (1), pad (1)" in said
    assert "own thermostat" in said


def test_doctor_names_a_heater_on_a_vents_relay_and_an_alarm_inside_the_band(tmp_path, inside, mosquitto):
    mosquitto.start()
    on_one_board = 'dialect = "tasmota"\ntopic = "board"\n'
    devices = f'[[heaters]]\nname = "gas"\n{on_one_board}[[vents]]\nname = "ridge"\nkind = "roof"\n{on_one_board}'
    config = write_config(tmp_path, mosquitto.port, devices, "[control]\nheat_below = 16\n[alarms]\nfrost = 17")
    said = greenhouse("doctor", "--config", config).stdout
    assert re.search("FAIL  equipment: board: .*relay 1", said)
    assert "alarms.frost is reached before heat_below" in said


def test_doctor_says_that_it_cannot_check_inputs_while_the_service_is_stopped(tmp_path, inside, mosquitto):
    mosquitto.start()
    config = write_config(tmp_path, mosquitto.port, '[inputs.radiation]\ntopic = "sun"')
    assert "inputs: not checked" in greenhouse("doctor", "--config", config).stdout
