"""Prints the temperature expected in 30 minutes: python subscriber.py HOST PORT [USER PASSWORD]"""

import json
import sys
from datetime import UTC, datetime

from paho.mqtt import subscribe


def show(client, userdata, message):
    forecast = json.loads(message.payload)
    if forecast["horizons"] and datetime.now(UTC) < datetime.fromisoformat(forecast["valid_until"]):
        print(message.topic, forecast["quality"], forecast["horizons"][5]["t_in"], flush=True)


login = dict(zip(("username", "password"), sys.argv[3:], strict=False)) or None
subscribe.callback(show, "greenhouse/+/forecast", hostname=sys.argv[1], port=int(sys.argv[2]), auth=login)
