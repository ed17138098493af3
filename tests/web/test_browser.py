"""A grower with a phone. Both services are processes, with a broker, a console and devices that answer."""

import re
import shutil
import signal
from contextlib import closing

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from greenhouse_edge.history.store import Store
from greenhouse_edge.web.login.password import set_password
from greenhouse_training.demo.broker import LOOPBACK, free_port
from tests.parts import NOON, Subscriber, eventually, is_listening, write_config
from tests.running_site import NASTY, PASSWORD
from tests.scenarios.story import device

LONG_NAME = "the-long-tomato-house-by-the-lane"
EQUIPMENT = f"""
[control]
heat_below = 16
temperature = 25
stagger_seconds = 0
[[control.seasons]]
start = "02-29"
end = "02-29"
temperature = 22
[alarms]
delay_minutes = 0
[[fans]]
name = '{NASTY}'
dialect = "plain"
topic = "fan"
state_topic = "fan/is"
min_on_seconds = 0
min_off_seconds = 0
{device("heaters", "burner")}
"""
VIEWS = ("", "history", "history?span=year", "manual", "targets", "log", "houses", "details")
PHONE, ZOOMED_PHONE, LAPTOP = (360, 700), (180, 350), (1280, 800)
expect.set_options(timeout=30_000)


class House:
    def __init__(self, folder, broker, console, start, subscriber):
        self.console, self._start, self.port = console, start, free_port()
        self.config = write_config(folder, broker.port, EQUIPMENT)
        text = self.config.read_text().replace("[web]\nport = 0", f"poll_seconds = 10\n[web]\nport = {self.port}")
        self.config.write_text(text.replace("house1", LONG_NAME))
        set_password(folder / "state", PASSWORD)
        self.address, self.orders, self.services = f"http://{LOOPBACK}:{self.port}/", {}, {}
        for topic in ("fan", "burner"):
            subscriber.client.message_callback_add(topic, self._obey)

    def _obey(self, client, _data, message):
        self.orders[message.topic] = float(message.payload)
        client.publish(f"{message.topic}/is", message.payload)

    def start(self, *roles):
        self.services |= {role: self._start(role, "--config", self.config) for role in roles}
        eventually(lambda: is_listening(self.port))

    def stop(self, role):
        self.services[role].kill()
        self.services[role].wait()


@pytest.fixture
def house(tmp_path, inside, mosquitto, start):
    mosquitto.start("allow_anonymous true", "set_tcp_nodelay true")
    with Subscriber(mosquitto.port) as subscriber:
        inside.fields |= {"outside_temperature": 21.0}
        yield House(tmp_path, mosquitto, inside, start, subscriber)


@pytest.fixture
def page(house):
    """Whatever a test does, no script may fail, and nothing may come from anywhere else."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(has_touch=True)
        resize(page, PHONE)
        page.clock.install()
        errors, requested = [], []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: errors.append(message) if "Security Policy" in message.text else None)
        page.on("request", lambda request: requested.append(request.url))
        yield page
    assert errors == []
    assert all(url.startswith(house.address) for url in requested)


def resize(page, size):
    page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))


def log_in(page, house, path=""):
    page.goto(house.address + path)
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.locator("#verdict")).to_be_visible()


def comes_to_show(page, selector, text):
    """By the page's own refresh, whose timer is hurried along."""

    def is_shown():
        page.clock.run_for(2500)
        page.wait_for_timeout(150)
        return text in " ".join(" ".join(page.locator(f"{selector}:visible").all_inner_texts()).split())

    eventually(is_shown, 60)


def go_to(page, view):
    page.get_by_role("navigation", name="Views").get_by_role("link", name=view).click()


def set_by_hand(page, equipment, level):
    card = page.get_by_role("region", name=equipment)
    card.get_by_label("Set to").select_option(label=level)
    card.get_by_role("button", name="Set").click()


def change_target(page, label, value):
    card = page.get_by_role("region", name="Usual targets")
    if not card.get_by_label(label).is_visible():
        card.get_by_text("Change", exact=True).click()
    card.get_by_label(label).fill(value)
    card.get_by_role("button", name="Save").click()
    return card


def test_logging_in_looking_and_acting(page, house):
    house.start("run", "control")
    page.goto(house.address + "targets")
    page.get_by_label("Password").fill("a wrong password")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("That is not the password.")
    log_in(page, house, "targets")
    expect(page).to_have_url(house.address + "targets")

    go_to(page, "Now")
    comes_to_show(page, "#equipment", "Extractors Off")
    comes_to_show(page, "#verdict", "All is well")
    expect(page.locator("#inside")).to_contain_text("21.0 °C")
    expect(page.locator("#equipment")).to_contain_text("No cooling is needed")

    go_to(page, "By hand")
    set_by_hand(page, "Extractors", "On")
    comes_to_show(page, "#outcome", "Done. Extractors on for 1 hour.")
    comes_to_show(page, "#state-extractors", "Extractors On Set to on until")
    assert house.orders["fan"] == 1
    expect(page.locator("#verdict")).to_contain_text("Set by hand: extractors on")
    page.get_by_role("button", name="Back to automatic").click()
    comes_to_show(page, "#verdict", "All is well")

    go_to(page, "Targets")
    page.get_by_role("link", name="Show in °F").click()
    card = change_target(page, "Heat below", "76.5")
    comes_to_show(
        page, "#outcome", "Nothing was changed. Usual targets: “Heat below” (76.5 °F) must be at least 1.8 °F"
    )
    expect(card.get_by_label("Heat below")).to_have_value("76.5")
    change_target(page, "Heat below", "64")
    comes_to_show(page, "#outcome", "Done. Usual targets: “Heat below” was 60.8 °F, and is now 64.0 °F.")

    for role in ("run", "control"):
        house.stop(role)
    house.start("run", "control")
    eventually(lambda: page.goto(house.address + "targets") and "Usual targets" in page.inner_text("main"))
    expect(card).to_contain_text(re.compile(r"64.0\s°F\s+Changed; the file has 60.8\s°F"))
    page.get_by_role("button", name="Undo the last change").click()
    comes_to_show(page, "#outcome", "undone")
    expect(card).not_to_contain_text("Changed")
    go_to(page, "Log")
    expect(page.locator("#events")).to_contain_text("is now 60.8 °F. Asked by the page, from 127.0.0.1")


def test_an_alarm_a_setting_that_must_wait_and_every_view_at_every_size(page, house):
    house.console.fields |= {"outside_temperature": 37.0}
    house.start("run", "control")
    log_in(page, house)
    comes_to_show(page, "#notices", "Too hot 37.0 °C inside; the limit is 35.0 °C")
    page.get_by_role("listitem").filter(has_text="37.0 °C inside").get_by_role("button", name="Acknowledge").click()
    comes_to_show(page, "#notices", "It is acknowledged")
    go_to(page, "By hand")
    set_by_hand(page, "Extractors", "Off")
    comes_to_show(page, "#outcome", "Extractors must wait, because the heat limit comes first")
    eventually(lambda: house.orders.get("fan") == 1)
    page.goto(house.address + "details")
    expect(page.locator("#devices")).to_contain_text(NASTY)
    assert page.locator("img").count() == 0

    page.clock.resume()
    for view in VIEWS:
        page.goto(house.address + view)
        for size in (ZOOMED_PHONE, PHONE, LAPTOP):
            resize(page, size)
            page.evaluate("scrollTo(0, document.body.scrollHeight)")
            assert page.evaluate("document.documentElement.scrollWidth") <= size[0], view
            expect(page.locator("#verdict")).to_be_in_viewport(ratio=1)
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            found = Axe().run(page)
            assert found.violations_count == 0, found.generate_report()


def test_a_chart_is_read_off_by_touch_and_by_keyboard_and_downloaded(page, house, tmp_path):
    with closing(Store(tmp_path / "state")) as store:
        for step in range(288):
            store.add(NOON - 13 * 3600 + 300 * step, {"t_in": 10 + step / 10, "h_in": 60})
    house.start("run")
    log_in(page, house, "history")
    page.get_by_label("Date").fill("2026-06-01")
    page.get_by_role("button", name="Show").click()
    chart = page.get_by_role("figure").first
    expect(chart).to_contain_text(re.compile(r"00:00.*Inside 10.0\s°C", re.DOTALL))
    foot = chart.locator(".foot")
    foot.tap(position={"x": foot.bounding_box()["width"] * 0.75, "y": 5})
    expect(chart).to_contain_text(re.compile(r"Jun[ 0-9]*, (17:5|18:0).*Inside 31.[4-7]\s°C", re.DOTALL))
    chart.get_by_role("slider").press("End")
    page.keyboard.press("ArrowLeft")
    expect(chart.get_by_role("slider")).to_have_attribute("aria-valuetext", re.compile(r"23:50, Inside 38.6 °C"))
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the readings").click()
    assert len(download.value.path().read_text().splitlines()) == 289


def test_each_outage_is_impossible_to_miss_and_ends_by_itself(page, house, mosquitto):
    house.start("run", "control")
    log_in(page, house, "manual")
    comes_to_show(page, "#state-extractors", "Extractors Off")

    house.stop("control")
    comes_to_show(page, "#verdict", "The controller is silent, so nothing is being controlled")
    expect(page.locator("#state-extractors")).to_contain_text("Not known")
    set_by_hand(page, "Heating", "On")
    expect(page.locator("#outcome")).to_contain_text("Nothing was changed. The controller is silent.")
    house.start("control")
    comes_to_show(page, "#verdict", "All is well")

    house.services["run"].send_signal(signal.SIGSTOP)
    comes_to_show(page, "#offline", "No connection to the greenhouse")
    expect(page.locator("#verdict")).to_be_hidden()
    house.services["run"].send_signal(signal.SIGCONT)
    comes_to_show(page, "#verdict", "All is well")

    mosquitto.kill()
    comes_to_show(page, "#verdict", "The broker cannot be reached")
    assert house.orders["burner"] == 0
