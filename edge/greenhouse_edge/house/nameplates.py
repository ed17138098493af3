"""What the config says about a house. It is only where the learning starts."""

from statistics import fmean

from greenhouse_edge.climate.kinds import Output
from greenhouse_edge.climate.numbers import HOUR, clamp
from greenhouse_edge.config import Config, House
from greenhouse_edge.config.equipment import Curtain, Running
from greenhouse_edge.house.envelope import AIR_J_M3_K
from greenhouse_edge.house.parameters import HouseParameters

# What all the devices of an output usually take, for each m² of floor.
USUAL_W_M2 = {"heating": 150.0, "extractors": 7.0, "pad": 1.0, "fog": 2.0}
LARGEST_DEPARTURE = 5  # a nameplate that is more times off the usual has the wrong unit, or the wrong floor
STRUCTURE_J_M2_K = 1000  # light parts that follow the air at once
PIPES_MINUTES = 30.0
USUAL_TRANSMITTANCE = 0.8
NEVER_QUITE = 0.02  # a share of exactly 0 or 1 could not be learned away from


def building(house: House) -> HouseParameters:
    """With a usual crop and usual equipment."""
    usual = HouseParameters()
    height = house.volume_m3 / house.floor_m2
    light = (1 if house.radiation_inside else house.transmittance) / USUAL_TRANSMITTANCE
    return HouseParameters(
        height_m=height,
        air_j_m2_k=AIR_J_M3_K * height + STRUCTURE_J_M2_K,
        cover_ratio=house.cover_m2 / house.floor_m2,
        sun_to_air=usual.sun_to_air * light,
        sun_to_crop=usual.sun_to_crop * light,
        sun_to_floor=usual.sun_to_floor * light,
        extractors_m_s=house.extractor_changes_per_hour * height / HOUR,
    )


def first_guess(config: Config) -> HouseParameters:
    house = building(config.house)._replace(heating_w_m2=watts_per_m2(config, "heating"))
    if any(heater.kind == "pipes" for heater in config.heaters):
        house = house._replace(heating_minutes=PIPES_MINUTES)
    for output, parameter in (("curtain", "shade_blocks"), ("screen", "screen_blocks")):
        if output in config.fitted:
            house = house._replace(**{parameter: clamp(light_blocked(config, output), NEVER_QUITE, 1 - NEVER_QUITE)})
    return house


def light_blocked(config: Config, output: Output) -> float:
    shares = [device.blocks_light for device in config.fitted[output] if isinstance(device, Curtain)]
    return fmean(shares) if shares and output != "side_curtain" else 0.0


def watts_per_m2(config: Config, output: Output) -> float:
    """Of heat or of power, at full level."""
    usual = USUAL_W_M2.get(output, 0.0)
    watts = _watts(config, output)
    if not (watts and usual):
        return usual
    return clamp(watts / floor_m2(config), usual / LARGEST_DEPARTURE, usual * LARGEST_DEPARTURE)


def floor_m2(config: Config) -> float:
    """Unless it is given, the size of the equipment tells it."""
    if "floor_m2" not in config.house.model_fields_set:
        for output, usual in USUAL_W_M2.items():
            if watts := _watts(config, output):
                return watts / usual
    return config.house.floor_m2


def _watts(config: Config, output: Output) -> float:
    """A device without `kilowatts` is taken to be as large as the others."""
    devices = config.fitted.get(output, [])
    given = [device.kilowatts for device in devices if isinstance(device, Running) and device.kilowatts]
    return 1000 * fmean(given) * len(devices) if given else 0.0
