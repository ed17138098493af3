"""What each kind of alarm is called. An alarm's name is its kind, alone or before a colon."""

from greenhouse_edge.climate.kinds import KINDS
from greenhouse_edge.climate.variables import TABLE

ALARM_TITLES = {
    "heat": "Too hot",
    "frost": "Too cold",
    "heat_forecast": "Too hot soon",
    "frost_forecast": "Too cold soon",
    "humidity": "Too humid for too long",
    "stale_sensor": "A sensor has failed",
    "swapped_sensors": "The sensors look swapped",
    "sensors_disagree": "The inside sensors disagree",
    "doubtful_sensor": "The inside sensor is in doubt",
    "low_battery": "A battery is low",
    "not_following": "A device does not obey",
    "no_effect": "Equipment has no effect",
    "not_delivering": "Notifications do not get through",
}


def title_of(alarm_name: str) -> str:
    kind, _, subject = alarm_name.partition(":")
    title = ALARM_TITLES.get(kind, "Alarm")
    if subject in TABLE:
        return f"{title} ({TABLE[subject].label.lower()})"
    if kind == "no_effect" and subject in KINDS:
        return f"{title} ({KINDS[subject].label.lower()})"
    return f"{title} ({subject})" if subject else title
