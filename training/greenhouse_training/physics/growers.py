"""Made-up ways of running a greenhouse, from a passive tunnel to a climate computer with screens, lamps and fog.

The numbers here are no advice. They span what growers do, so that a network meets every habit.
"""

import numpy as np

from greenhouse_edge.climate.arrays import Array
from greenhouse_edge.climate.numbers import DAY, MINUTE
from greenhouse_edge.house.envelope import HouseInputs
from greenhouse_training.physics.draws import Draws
from greenhouse_training.physics.weather import RandomWeather

STEPLESS = 100  # stages
ON_OFF_BAND_CELSIUS = 0.05  # so narrow that the burner is either on or off
# Thresholds that are never crossed, for houses without the equipment.
NEVER_TOO_HUMID, NEVER_TOO_DRY, NEVER_TOO_BRIGHT, NEVER_FULL_ENOUGH = 200, -100, 5000, 2
LIGHT_MEMORY_MINUTES = 12  # a computer does not follow each cloud
STAGE_HYSTERESIS = 0.7  # stages
SHADE_HYSTERESIS_W_M2 = 80
NIGHT_BELOW_W_M2, LAMPS_BELOW_W_M2 = 15, 300
OPENING_BY_HAND = 0.4
DAILY_CHANCE_OF_NEW_SETTINGS = 0.15


class RandomGrowers:
    """A grower for each place, with settings that are revised now and then."""

    def __init__(self, rng: np.random.Generator, weather: RandomWeather) -> None:
        self._draws = draws = Draws(rng, len(weather.latitude))
        self._weather = weather
        self._automatic = draws.some(0.78)
        self._opens_by_hand = draws.some(0.5)

        # The day, and the temperature below which the house is heated.
        self._follows_sun = draws.some(0.5)
        self._dawn = draws.uniform(4, 9)
        self._dusk = draws.uniform(16, 21)
        self._ramp_hours = np.exp(draws.uniform(-3, 1.2))
        self._night_celsius = draws.uniform(10, 20)
        self._day_lift = draws.uniform(0, 7)

        # Ventilation.
        self._dead_band = draws.uniform(0.5, 6)
        self._vent_band = np.exp(draws.uniform(0.3, 2.4))
        self._light_lift = draws.uniform(-1, 4).clip(0)
        self._stages = np.where(draws.some(0.35), rng.integers(1, 5, draws.count), STEPLESS)
        self._vent_minutes = np.where(self._stages < STEPLESS, 1, np.exp(draws.uniform(0, 2.8)))
        self._integral_rate = draws.some(0.5) / draws.uniform(20, 120)
        self._humidity_limit = np.where(draws.some(0.5), draws.uniform(72, 92), NEVER_TOO_HUMID)
        self._has_fans = draws.some(np.where(self._stages < STEPLESS, 0.8, 0.1))
        self._has_roof_vents = ~self._has_fans & draws.some(0.75)  # the rest roll up their walls
        self._wets_pad_above = np.where(self._has_fans & draws.some(0.65), draws.uniform(0.2, 0.9), NEVER_FULL_ENOUGH)

        # Heating.
        self._heated = self._automatic & draws.some(np.where(weather.mean_temperature < 14, 0.95, 0.5))
        self._heat_band = np.where(draws.some(0.35), ON_OFF_BAND_CELSIUS, draws.uniform(1, 4))

        # Screens, lamps and fog.
        self._shade_above = np.where(self._automatic & draws.some(0.6), draws.uniform(300, 800), NEVER_TOO_BRIGHT)
        self._screens_at_night = self._automatic & draws.some(0.55)
        self._screen_minutes = draws.uniform(3, 30)
        self._has_energy_screen = self._screens_at_night & draws.some(0.6)  # the rest draw their shade cloth
        self._screen_closes_to = 1 - draws.some(0.5) * draws.uniform(0, 0.08)  # a gap lets moisture out
        self._lamp_w_m2 = np.where(self._automatic & draws.some(0.3), draws.uniform(15, 100), 0)
        self._lamps_on_at = draws.uniform(-4, 6).round()
        self._lamp_hours = draws.uniform(6, 18).round()
        self._fog_below = np.where(self._automatic & draws.some(0.35), draws.uniform(50, 78), NEVER_TOO_DRY)
        self._fog_hysteresis = draws.uniform(0, 1)
        self._least_vent = self._automatic * draws.some(0.3) * draws.uniform(0, 0.6)

        self._light = draws.zeros()
        self._hours_late = draws.zeros()
        self._integral = draws.zeros()
        self._stage = draws.zeros()
        self._fogging = draws.zeros()
        self._shade = draws.zeros()
        self._screen = draws.zeros()
        self.vent = draws.zeros()
        """The level of the fans, the roof vents or the walls, whichever the house has."""
        self.lamps_w_m2 = draws.zeros()

    def act(self, time: float, t_in: Array, h_in: Array, weather: HouseInputs) -> HouseInputs:
        """One minute's decisions, added to the weather."""
        if time % DAY < MINUTE:
            self._change_their_minds()
        hour = (time / 3600 + self._weather.longitude / 15) % 24
        day = self._share_of_day(hour)
        self._light += (weather.radiation - self._light) / LIGHT_MEMORY_MINUTES
        heat_below = self._night_celsius + self._day_lift * day + self._light_lift * self._light / 600
        self._ventilate(t_in - heat_below, h_in, weather.t_out, hour)
        self._draw_curtains(is_cold_outside=weather.t_out < heat_below)
        self._switch_lamps(hour)
        return weather._replace(
            extractors=self.vent * self._has_fans,
            roof=self.vent * self._has_roof_vents,
            side_curtain=self.vent * ~(self._has_fans | self._has_roof_vents),
            pad=day * (self.vent > self._wets_pad_above),
            curtain=self._shade,
            screen=self._screen,
            heating=self._heated * ((heat_below - t_in) / self._heat_band + 0.5).clip(0, 1),
            fog=self._fog(h_in) * day,
        )

    def _share_of_day(self, hour: Array) -> Array:
        """0 at night and 1 by day, with a ramp between."""
        hours_by_clock = np.minimum(hour - self._dawn, self._dusk - hour)
        hours_by_sun = 5 * self._weather.sun
        hours_into_day = np.where(self._follows_sun, hours_by_sun, hours_by_clock)
        share: Array = (hours_into_day / self._ramp_hours + 0.5).clip(0, 1)
        return share

    def _ventilate(self, above_heating: Array, h_in: Array, t_out: Array, hour: Array) -> None:
        excess = (above_heating - self._dead_band) / self._vent_band
        self._integral = (self._integral + self._integral_rate * excess).clip(0, 0.7)
        for_cooling = (excess + self._integral).clip(0, 1)
        for_drying = ((h_in - self._humidity_limit) / 40).clip(0, 0.3)
        stages = (for_cooling + for_drying).clip(0, 1) * self._stages
        self._stage = np.where(abs(stages - self._stage) > STAGE_HYSTERESIS, stages.round(), self._stage)

        opens_at = self._dawn + 2 + self._hours_late
        closes_at = self._dusk - 2 + self._hours_late
        is_open = self._opens_by_hand & (hour > opens_at) & (hour < closes_at)

        wanted = np.where(self._automatic, self._stage / self._stages, OPENING_BY_HAND * is_open)
        is_mild = t_out > 12
        wanted = np.maximum(wanted, self._least_vent * is_mild)
        self.vent += (wanted - self.vent) / self._vent_minutes

    def _draw_curtains(self, is_cold_outside: Array) -> None:
        shading = self._light > self._shade_above - SHADE_HYSTERESIS_W_M2 * self._shade
        insulating = self._screens_at_night & (self._light < NIGHT_BELOW_W_M2) & is_cold_outside
        shade = shading | (insulating & ~self._has_energy_screen)
        screen = self._screen_closes_to * (insulating & self._has_energy_screen)
        reach = 1 / self._screen_minutes
        self._shade += (shade - self._shade).clip(-reach, reach)
        self._screen += (screen - self._screen).clip(-reach, reach)

    def _switch_lamps(self, hour: Array) -> None:
        in_their_hours = (hour - self._lamps_on_at) % 24 < self._lamp_hours
        self.lamps_w_m2 = self._lamp_w_m2 * in_their_hours * (self._light < LAMPS_BELOW_W_M2)

    def _fog(self, h_in: Array) -> Array:
        dryness = (self._fog_below - h_in) / 4
        self._fogging = np.where(abs(dryness) > self._fog_hysteresis, dryness > 0, self._fogging)
        is_proportional = self._fog_hysteresis < 0.3
        return np.where(is_proportional, dryness.clip(0, 1), self._fogging)

    def _change_their_minds(self) -> None:
        draws = self._draws
        revised = draws.some(DAILY_CHANCE_OF_NEW_SETTINGS)
        self._night_celsius = self._night_celsius + revised * draws.normal(1.2)
        self._dawn = self._dawn + revised * draws.normal(0.3)
        self._vent_band = self._vent_band * np.exp(revised * draws.normal(0.4))
        self._least_vent = (self._least_vent * np.exp(revised * draws.normal(0.6))).clip(0, 1)
        self._hours_late = draws.normal(0.5)
