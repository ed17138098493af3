"""What each kind of alarm is called. An alarm's name is its kind, alone or before a colon."""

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
    return ALARM_TITLES.get(alarm_name.partition(":")[0], "Alarm")
