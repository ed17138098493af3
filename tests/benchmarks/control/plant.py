"""A greenhouse we did not write: GreenLight's katzin_2021 model, compiled with gcc and stepped a minute at a time.

Runs in its own environment (requirements.txt), keeps no state, and answers one JSON line with another:
  {"start": {"t_air": °C, "h_air": %}} -> {"state": [...]}
  {"state": [...], "extractors": 0..1, "curtain": 0..1, "weather": [[°C, %, m/s, W/m²], ... one a minute]}
    -> {"state": [...], "air": [[°C, %], ... one a minute]}
With --check, compares the compiled model with GreenLight's own expressions.
"""

import ast
import contextlib
import ctypes
import hashlib
import json
import math
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

import numpy as np
from scipy.integrate import odeint

INPUTS = ["uVentForced", "uShScr", "tOut", "vpOut", "wind", "iGlob", "tSky", "tSoOut"]
HOUSE = {"aFlr": 2000, "aCov": 2900, "hAir": 4.0, "hGh": 4.8, "aLamp": 0}  # m² and m
HOUSE |= {"phiVentForced": 135, "co2Out": 760}  # m³/s, 51 air changes an hour; mg/m³
HOUSE |= {"laiMax": 3.2}  # smooth pruning holds the leaf area index about 0.4 below this
# The screen absorbs nothing, because the model would pass absorbed near infrared to the crop as well.
HOUSE |= dict.fromkeys(["tauShScrPar", "rhoShScrPar", "tauShScrNir", "rhoShScrNir"], 0.5)
HOUSE |= dict.fromkeys(["uRoof", "uBoil", "uExtCo2", "uThScr", "uBlScr", "uLamp"], 0)
CROP = {"cLeaf": 104e3, "cStem": 250e3, "cFruit": 280e3, "cBuf": 10e3, "tCanSum": 3000}  # mg/m² and °C·day
OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.USub: "-", ast.UAdd: "+"}
OPERATORS |= {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.NotEq: "!="}
PRELUDE = "#include <math.h>\n#define abs fabs\n#define mod fmod\n"
PRELUDE += "#define logical_and(p, q) (p && q)\n#define logical_or(p, q) (p || q)\n"


def load_model():
    import greenlight  # seconds to import and load, so only when nothing is cached

    folder = Path(greenlight.__file__).parent / "models/katzin_2021/definition"
    with contextlib.redirect_stdout(sys.stderr):
        model = greenlight.GreenLight(base_path=str(folder), input_prompt="main_katzin_2021.json")
        model.load()
    commands = dict(command.split(" = ", 1) for command in model.commands)
    for name, value in (HOUSE | {name: f"u[{i}]" for i, name in enumerate(INPUTS)} | {"Time": 0}).items():
        commands[f"a[{model.solving_order.index(name)}]"] = value
    return list(model.states), [f"{target} = {value}" for target, value in commands.items()]


def to_c(node):
    match node:
        case ast.Assign([target], value):
            return f"{to_c(target)} = {to_c(value)};"
        case ast.BinOp(left, ast.Pow(), ast.Constant(2 | 4 as power)):
            return f"__builtin_powi({to_c(left)}, {power})"
        case ast.BinOp(left, ast.Pow(), right):
            return f"pow({to_c(left)}, {to_c(right)})"
        case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]):
            return f"({to_c(left)} {OPERATORS[type(operator)]} {to_c(right)})"
        case ast.UnaryOp(operator, operand):
            return f"({OPERATORS[type(operator)]}{to_c(operand)})"
        case ast.Call(ast.Attribute(attr=name), arguments):
            return f"{name}({', '.join(map(to_c, arguments))})"
        case ast.Constant(value):
            return repr(float(value))
        case ast.Subscript():
            return ast.unparse(node)
    raise ValueError(f"cannot translate {ast.unparse(node)}")


def compiled():
    digest = hashlib.sha256(Path(__file__).read_bytes() + version("greenlight").encode()).hexdigest()
    cache = Path(sys.prefix) / f"plant-{digest[:12]}.so"
    if not cache.exists():
        names, commands = load_model()
        body = "\n".join(map(to_c, ast.parse("\n".join(commands)).body))
        source = f'{PRELUDE}const char *names = "{" ".join(names)}";\n'
        source += f"double y[{len(names)}], dy[{len(names)}], u[{len(INPUTS)}];\n"
        source += f"void slope(void) {{ double a[{len(commands)}];\n{body} }}"
        # These flags let gcc drop every term that belongs to equipment this house lacks.
        flags = ["-O2", "-ffinite-math-only", "-fno-signed-zeros", "-fno-math-errno", "-shared", "-fPIC"]
        with tempfile.TemporaryDirectory(dir=sys.prefix) as folder:  # several plants may start at once
            built = Path(folder) / cache.name
            subprocess.run(["gcc", *flags, "-xc", "-", "-o", built, "-lm"], input=source.encode(), check=True)
            built.replace(cache)
    library = ctypes.PyDLL(str(cache))
    names = ctypes.c_char_p.in_dll(library, "names").value.decode().split()
    sizes = {"y": len(names), "dy": len(names), "u": len(INPUTS)}
    y, dy, u = (np.frombuffer((ctypes.c_double * size).in_dll(library, name)) for name, size in sizes.items())

    def slope(state, _time, inputs):
        y[:], u[:] = state, inputs
        library.slope()
        return dy

    return names, slope


def saturation(celsius):
    return 610.78 * math.exp(17.2694 * celsius / (celsius + 238.3))  # Pa


def start(names, t_air, h_air):
    state = {name: t_air for name in names if name.startswith("t")} | CROP | {"time_state": 0}
    state |= dict.fromkeys(["vpAir", "vpTop"], saturation(t_air) * h_air / 100)
    state |= dict.fromkeys(["co2Air", "co2Top"], HOUSE["co2Out"])
    return {"state": [state[name] for name in names]}


def advance(names, slope, state, extractors, curtain, weather, tolerance=1e-5):
    air = []
    for t_out, h_out, wind, radiation in weather:
        vapour, kelvin = saturation(t_out) * h_out / 100, t_out + 273.15
        t_sky = kelvin * (1.24 * (vapour / 100 / kelvin) ** (1 / 7)) ** 0.25 - 273.15  # Brutsaert's clear sky
        inputs = np.array([extractors, curtain, t_out, vapour, wind, max(radiation, 0), t_sky, t_out], dtype=float)
        path, report = odeint(
            slope, state, (0, 60), (inputs,), rtol=tolerance, atol=tolerance, mxstep=50_000, full_output=True
        )
        state = path[-1].tolist()
        if report["message"] != "Integration successful." or not math.isfinite(sum(state) + inputs.sum()):
            raise ArithmeticError(f"no solution with {dict(zip(INPUTS, inputs, strict=True))}")
        state[names.index("cLeaf")] = CROP["cLeaf"]  # weeks of heat would otherwise thin the crop
        t_air = state[names.index("tAir")]
        # Vapour condenses only on surfaces in the model, so its air can pass saturation; a sensor cannot.
        air.append([t_air, min(100.0, 100 * state[names.index("vpAir")] / saturation(t_air))])
    return {"state": state, "air": air}


def check(names, slope):
    commands = load_model()[1]
    code = compile("\n".join(commands), "greenlight", "exec")

    def reference(state, _time, inputs):
        scope = {"np": np, "y": state, "u": inputs, "a": np.zeros(len(commands)), "dy": np.zeros(len(state))}
        with np.errstate(over="ignore"):  # the model's sigmoids overflow harmlessly
            exec(code, scope)
        return scope["dy"]

    fast = slow = start(names, 22.0, 70.0)
    worst = np.zeros(2)
    for i, controls in enumerate([(0, 0), (1, 0), (0.3, 1), (0, 0.5), (1, 1), (0.1, 0)]):
        weather = [[18 + m / 18, 80 - m / 5, 1 + m % 4, 5 * m] for m in range(30 * i, 30 * i + 30)]
        fast = advance(names, slope, fast["state"], *controls, weather)
        slow = advance(names, reference, slow["state"], *controls, weather, tolerance=1e-9)
        worst = np.maximum(worst, np.abs(np.subtract(fast["air"], slow["air"])).max(axis=0))
    print(f"largest difference in 3 hours: {worst[0]:.5f} °C, {worst[1]:.5f} % relative humidity")


if __name__ == "__main__":
    names, slope = compiled()
    if "--check" in sys.argv:
        check(names, slope)
    else:
        for request in map(json.loads, sys.stdin):
            reply = start(names, **request["start"]) if "start" in request else advance(names, slope, **request)
            print(json.dumps(reply), flush=True)
