"""Two houses on one broker."""

from greenhouse_bridge.emulator import Emulator
from greenhouse_edge.config import load_config
from greenhouse_edge.services.run import forecast_service
from tests.parts import eventually, write_config


def test_the_overview_shows_the_other_house_until_its_owner_clears_it(site_with, tmp_path, mosquitto):
    def shows(text):
        return eventually(lambda: site.settle() or text in site.text("houses"))

    site = site_with("")
    site.marks(1, t_in=24)
    assert "All houses" not in site.text("")
    (folder := tmp_path / "north").mkdir()
    path = write_config(folder, mosquitto.port)
    path.write_text(path.read_text().replace("house1", "north"))
    with (
        Emulator(folder / "inside", {"outside_temperature": 18, "outside_humidity": 55}),
        forecast_service(load_config(path), site.clock) as north,
    ):
        assert north.connection.subscribed.wait(20)
        north.poll()
        shows("house1 All is well 24.0 °C 70 % humidity north All is well 18.0 °C 55 %")
        assert f'href="{north.display.web.address}"' in site.get("houses")[1]
        site.marks(2, t_in=24)
        shows("north No word since 13:05 house1")

    site.start_run()
    shows("north Offline")
    site.subscriber.client.publish("greenhouse/north/status", "", retain=True)
    eventually(lambda: site.settle() or "north" not in site.text("houses"))


def test_a_summary_cannot_put_a_script_into_a_link(site):
    times = '"time": "2026-06-01T12:00Z", "valid_until": "2026-06-01T13:00Z"'
    for name, page in (("bad", "javascript:alert(1)"), ("good", "https://good.example/")):
        summary = f'{{{times}, "level": "well", "headline": "<b>", "t_in": 1, "h_in": 1, "page": "{page}"}}'
        site.subscriber.client.publish(f"greenhouse/{name}/summary", summary)
    html = eventually(lambda: site.settle() or ("good.example" in site.get("houses")[1] and site.get("houses")[1]))
    assert "javascript" not in html and "<b>" not in html
