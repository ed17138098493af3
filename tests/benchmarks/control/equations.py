"""GreenLight's equations for one of our buildings.

GreenLight is by David Katzin and others at Wageningen University & Research, under the BSD-3-Clause-Clear licence.
"""

import io
from collections.abc import Mapping
from contextlib import redirect_stdout
from importlib.resources import files
from typing import Any

from greenlight import GreenLight

from tests.benchmarks.control.cases import BLOCKS_LIGHT, FANS_M3_S, FLOOR_M2, FULL_WATTS

SOIL_LAYERS = ("tSo1", "tSo2", "tSo3", "tSo4", "tSo5")
TEMPERATURES = ("tAir", "tTop", "tCan", "tFlr", "tThScr", "tCovIn", "tCovE", "tPipe")
VAPOUR_PRESSURES = ("vpAir", "vpTop")
STATES = (*TEMPERATURES, *VAPOUR_PRESSURES, *SOIL_LAYERS)

CONTROLS = ("uVentForced", "uPad", "uBlow", "uBoil", "uRoof", "uShScr", "uThScr")  # in the order of `Acting`
WEATHER = ("tOut", "vpOut", "wind", "iGlob", "tSky", "wetBulbDepression")  # in the order of `Surroundings`
INPUTS = (*CONTROLS, *WEATHER, "tSoOut")

MATURE_CROP = {"cLeaf": 104e3, "cStem": 250e3, "cFruit": 280e3, "cBuf": 10e3, "tCanSum": 3000, "tCan24": 20}
HELD_STATES = MATURE_CROP | {"co2Air": 760, "co2Top": 760}

PAD_EFFICIENCY = 0.75
EQUIPMENT = {
    "aFlr": FLOOR_M2,
    "phiVentForced": FANS_M3_S,
    "pBlow": FULL_WATTS["heater"],
    "pBoil": FULL_WATTS["pipes"],
    "etaHeatVap": 0,  # the heaters have flues
    **dict.fromkeys(("tauShScrPar", "tauShScrNir"), 1 - BLOCKS_LIGHT["shade"]),
    **dict.fromkeys(("rhoShScrPar", "rhoShScrNir"), BLOCKS_LIGHT["shade"]),
    # Our own pad: it cools the air that the fans draw, and the heat that it takes evaporates its water.
    "hPadAir": f"-rhoAirCap * cPAir * fVentForced * {PAD_EFFICIENCY} * uPad * wetBulbDepression",
    "mvPadAir": "-hPadAir / L",
}
NO_LAMPS = dict.fromkeys(("uLamp", "uIntLamp", "aLamp", "cHecLampAir", "cHecIntLampAir"), 0)
ABSENT = NO_LAMPS | dict.fromkeys(("uBlScr", "uBoilGro", "hGroPipeAir", "uExtCo2"), 0)


class Equations:
    def __init__(self, building: Mapping[str, float]) -> None:
        changes = {name: {"definition": str(value)} for name, value in (EQUIPMENT | ABSENT | building).items()}
        # An input is declared as a state that never changes, so that GreenLight leaves its value to us.
        inputs = {name: {"type": "state", "definition": "0", "init": "0"} for name in INPUTS}
        folder = files("greenlight") / "models/katzin_2021/definition"
        model = GreenLight(base_path=str(folder), input_prompt=["main_katzin_2021.json", changes | inputs])
        with redirect_stdout(io.StringIO()):
            model.load()
        self._names = list(model.states)
        self._steps = len(model.solving_order)
        self._commands = compile("\n".join(model.commands), "GreenLight", "exec")

    def rates(self, states: Any, inputs: Any, maths: Any) -> list[Any]:
        """The change of each of STATES in a second. `maths` is numpy, or stands in for it to work on symbols."""
        known = HELD_STATES | dict(zip(STATES, states, strict=True)) | dict(zip(INPUTS, inputs, strict=True))
        rates = [0.0] * len(self._names)
        values = [known.get(name, 0.0) for name in self._names]  # the rest belong to what is absent
        exec(self._commands, {"np": maths, "y": values, "a": [0.0] * self._steps, "dy": rates})
        return [rates[self._names.index(name)] for name in STATES]
