"""A WeatherLink Live, after Davis's description of its local API. It shares no code with our reader."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.parts import LOOPBACK

SUITE = {
    **dict.fromkeys(("dew_point", "wind_dir_last", "solar_rad", "uv_index", "rainfall_last_15_min")),
    **dict.fromkeys(("wind_speed_last", "wind_speed_avg_last_2_min", "wind_speed_hi_last_10_min", "rain_rate_last"), 0),
    **{"lsid": 1, "data_structure_type": 1, "rain_size": 2, "rx_state": 0, "trans_battery_flag": 0},
}
OTHER_RECORDS = [
    {"lsid": 2, "data_structure_type": 3, "bar_absolute": 29.9, "bar_trend": None},
    {"lsid": 3, "data_structure_type": 2, "txid": 5, "temp_1": 55.0, "rx_state": 0},
    {"lsid": 4, "data_structure_type": 4, "temp_in": 68.0, "hum_in": 40.5},
]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        box = self.server
        box.requests += 1
        fault = box.faults.pop(0) if box.faults else None
        if fault == "hangs":
            box.closing.wait(30)
        elif fault == "trickles":
            self.wfile.write(b"HTTP/1.1 200 OK\r\nX: ")
            while not box.closing.wait(0.05):
                self.wfile.write(b"x")
        elif fault != "empty":
            self.send_response(200)
            self.end_headers()
            self.wfile.write((fault or box.reply(self.path)).encode())

    def log_message(self, *_):
        pass


class WeatherLinkLive(ThreadingHTTPServer):
    """Transmitter 2 hangs in the crop, and 1 stands outside. Each entry of `faults` spoils one reply."""

    def __init__(self, clock=time.time):
        super().__init__((LOOPBACK, 0), _Handler)
        self.host, self.clock = f"{LOOPBACK}:{self.server_port}", clock
        self.faults, self.requests, self.closing = [], 0, threading.Event()
        weather = {
            "wind_speed_avg_last_2_min": 5,
            "wind_speed_hi_last_10_min": 10,
            "rain_rate_last": 15,
            "solar_rad": 410,
        }
        self.suites = {2: SUITE | {"temp": 77.0, "hum": 70.2}, 1: SUITE | weather | {"temp": 50.0, "hum": 88.0}}
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def reply(self, path):
        if path != "/v1/current_conditions":
            return json.dumps({"data": None, "error": {"code": 404, "message": "HTTP Page Not Found"}})
        records = [*OTHER_RECORDS, *(suite | {"txid": number} for number, suite in self.suites.items())]
        return json.dumps({"data": {"did": "0", "ts": int(self.clock()), "conditions": records}, "error": None})

    @property
    def stations(self):
        numbers = {"inside": 2, "outside": 1}
        return "".join(f'[stations.{role}]\nhost = "{self.host}"\ntransmitter = {n}\n' for role, n in numbers.items())

    def handle_error(self, *_):
        """The client has hung up."""

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()
