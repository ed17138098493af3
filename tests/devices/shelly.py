"""A Shelly of the second generation, after its API documentation. The generated script runs in a JavaScript engine.

Its covers are not calibrated, as behind a contactor, so they have no position of their own.
"""

import json
import re

import quickjs

from tests.devices.board import Board, Curtain

MOST_CALLS, MOST_SUBSCRIPTIONS, LONGEST_STORED = 5, 10, 1024
API = """
var subscriptions = {}, timers = [], answers = [];
var Script = {id: 1, storage: {getItem: key => getItem(key) ?? null, setItem: setItem}};
var Timer = {set: (milliseconds, repeats, callback) => timers.push(callback)};
var MQTT = {publish: publish, subscribe: (topic, callback, data) => { subscriptions[topic] = [callback, data]; }};
var Shelly = {
  getComponentStatus: key => JSON.parse(statusOf(key)),
  call: (method, parameters, callback) => { rpc(method, JSON.stringify(parameters), answers.push(callback)); },
};
function second() { answers.splice(0).forEach(callback => callback()); timers.forEach(callback => callback()); }
function deliver(topic, text) { const [callback, data] = subscriptions[topic]; callback(topic, text, data); }
"""


class Shelly(Board):
    def __init__(self, port, setup, has_script=True, plain_on_ends_the_timer=True):
        super().__init__(port)
        self.script = setup if has_script else ""
        self.plain_on_ends_the_timer = plain_on_ends_the_timer
        self.prefix = re.search(r"and the prefix (\S+)\. ", setup)[1]
        self.has_covers = "choose Cover" in setup
        self.curtains = {0: Curtain()} if self.has_covers else {}
        self.config = {
            "script": {"enable": False},
            "switch": {"initial_state": "match_input"},
            "cover": {"maxtime_open": 60, "maxtime_close": 60},
        }
        self.storage, self.flash_writes, self.is_first_boot = {}, 0, True
        self.lose_memory()

    def lose_memory(self):
        self.outputs = {} if self.has_covers else dict.fromkeys(range(4), False)
        self.flips_at, self.motor, self.motor_stops_at, self.engine = {}, "stopped", 0, None

    def boot(self):
        if self.script and (self.is_first_boot or self.config["script"]["enable"]):
            self.engine = quickjs.Context()
            for function in (self.getItem, self.setItem, self.statusOf, self.rpc):
                self.engine.add_callable(function.__name__, function)
            self.engine.add_callable("publish", lambda topic, text, *_: self.publish(topic, text))
            self.engine.eval(API)
            self.engine.eval(self.script)
            self._tick, self._deliver = self.engine.get("second"), self.engine.get("deliver")
        self.is_first_boot = False

    @property
    def running(self):
        return [number + 1 for number, is_on in self.outputs.items() if is_on]

    def subscriptions(self):
        own = json.loads(self.engine.eval("JSON.stringify(Object.keys(subscriptions))")) if self.engine else []
        assert len(own) <= MOST_SUBSCRIPTIONS
        return [f"{self.prefix}/rpc", *own]

    def will(self):
        return f"{self.prefix}/online", "false"

    def announce(self):
        self.publish(f"{self.prefix}/online", "true", retain=True)

    def receive(self, topic, text):
        if topic == f"{self.prefix}/rpc":
            frame = json.loads(text)
            answer = {"id": frame["id"], "src": self.prefix, "dst": frame["src"]}
            self.publish(f"{frame['src']}/rpc", json.dumps(answer | self._call(frame["method"], **frame["params"])))
        elif self.engine:
            self._deliver(topic, text)

    def second(self):
        for number in [number for number, time in self.flips_at.items() if time <= self.time]:
            del self.flips_at[number]
            self._switch(number, not self.outputs[number])
        if self.motor in ("opening", "closing"):
            self.curtains[0].run(1 if self.motor == "opening" else -1)
        if self.engine:
            self._tick()
        if self.time >= self.motor_stops_at:
            self.motor = "stopped"

    def getItem(self, key):
        return self.storage.get(key)

    def setItem(self, key, text):
        assert len(key) <= 16 and len(text) <= LONGEST_STORED
        self.storage[key] = text
        self.flash_writes += 1

    def statusOf(self, key):
        kind, number = key.split(":")
        return json.dumps(self._status(kind, int(number)))

    def rpc(self, method, parameters, under_way):
        assert under_way <= MOST_CALLS
        assert "result" in self._call(method, **json.loads(parameters))

    def _status(self, kind, number):
        if kind == "cover":
            return {"id": number, "state": self.motor, "pos_control": False} if number in self.curtains else None
        return {"id": number, "output": self.outputs[number]} if number in self.outputs else None

    def _switch(self, number, on):
        if on != self.outputs[number]:
            self.starts += [self.time] * on
            self.outputs[number] = on
            changes = {"ts": self.time, f"switch:{number}": {"id": number, "output": on}}
            notice = {"src": self.prefix, "dst": f"{self.prefix}/events", "method": "NotifyStatus", "params": changes}
            self.publish(f"{self.prefix}/events/rpc", json.dumps(notice))

    def _call(self, method, id, on=None, toggle_after=None, config=None):
        kind, action = method.lower().split(".")
        if kind != "script" and self._status(kind, id) is None:
            return {"error": {"code": -105, "message": "no such component"}}
        result = None
        if action == "setconfig":
            assert all(0.1 <= config.get(key, 1) <= 300 for key in ("maxtime_open", "maxtime_close"))
            self.config[kind] |= config
        elif action == "getstatus":
            result = self._status(kind, id)
        elif method == "Switch.Set":
            result = {"was_on": self.outputs[id]}
            if toggle_after:
                self.flips_at[id] = self.time + toggle_after
            elif self.plain_on_ends_the_timer or not on:
                self.flips_at.pop(id, None)
            self._switch(id, on)
        else:
            self.motor = {"open": "opening", "close": "closing", "stop": "stopped"}[action]
            self.motor_stops_at = self.time + self.config["cover"].get(f"maxtime_{action}", 0)
        return {"result": result}


class Pair:
    """A Shelly with switches and one with a motor, on one fuse."""

    def __init__(self, switches, motor):
        self._both, self.curtains = (switches, motor), motor.curtains

    def __getattr__(self, name):
        return getattr(self._both[0], name)

    def power_off(self):
        for shelly in self._both:
            shelly.power_off()

    def power_on(self):
        for shelly in self._both:
            shelly.power_on()
