"""Both services in this process, with a real broker and an emulated console, on a clock that the test moves."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from html import unescape

import requests

from greenhouse_edge.config import load_config
from greenhouse_edge.messages import Decision
from greenhouse_edge.services.control import control_service
from greenhouse_edge.services.run import forecast_service
from greenhouse_edge.system.clock import SteppedClock, utc
from greenhouse_edge.web.login.password import set_password
from tests.parts import NOON, Subscriber, eventually, write_config

NASTY = '<img src=x onerror="document.title=1">}}'
FAN = f"[[fans]]\nname = '{NASTY}'\ndialect = 'plain'\ntopic = 'fan'\nstate_topic = 'fan/is'\n"
PASSWORD = "tomatoes-in-june"


def text_of(html):
    """As a reader would see it, on one line."""
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", html)).split())


class RunningSite:
    def __init__(self, folder, port, console, stack, equipment):
        self.console, self.clock, self._stack = console, SteppedClock(NOON), stack
        self.path = write_config(folder, port, equipment)
        self.config = load_config(self.path)
        self.subscriber = stack.enter_context(Subscriber(port))
        self.control = stack.enter_context(control_service(self.config, self.clock))
        self.running = stack.enter_context(ExitStack())
        self.browser = self.new_browser()
        self.start_run()
        assert self.control.connection.subscribed.wait(20)

    def start_run(self):
        self.running.close()
        self.run = self.running.enter_context(forecast_service(self.config, self.clock))
        assert self.run.connection.subscribed.wait(20)

    def new_browser(self):
        browser = self._stack.enter_context(requests.Session())
        browser.trust_env = False
        return browser

    @property
    def address(self):
        return self.run.display.web.address

    def settle(self):
        for _ in range(2):
            self.control.step(self.control.connection.receive(0.02))
            self.run.listen(0.02)

    def marks(self, count, t_in=None):
        self._polls(count, 300, t_in)

    def minutes(self, count, t_in):
        self._polls(count, 60, t_in)

    def _polls(self, count, seconds, t_in):
        for _ in range(count):
            self.clock.advance(seconds)
            self.console.fields |= {"outside_temperature": t_in or 25 + (self.clock.now() - NOON) / 1500}
            self.subscriber.client.publish("fan/is", "1")
            self.run.poll()
            self.settle()
        now = utc(self.clock.now())
        eventually(lambda: self.settle() or getattr(self.run.latest.get(Decision), "time", None) == now)

    def get(self, path, **headers):
        answer = self.browser.get(self.address + path, headers=headers)
        return answer.status_code, answer.text

    def text(self, path):
        return text_of(self.get(path)[1])

    def post(self, path, headers=None, **form):
        """The services run meanwhile, so that the controller can answer."""
        with ThreadPoolExecutor() as pool:
            posting = pool.submit(self.browser.post, self.address + path, form, headers=headers)
            eventually(lambda: self.settle() or posting.done())
        return posting.result()

    def log_in(self):
        """Returns the token that the forms carry."""
        set_password(self.config.site.state_dir, PASSWORD)
        return re.search(r'name="token" value="(\w+)"', self.post("login", password=PASSWORD).text)[1]
