import subprocess
import sys
from pathlib import Path

from tests.parts import Subscriber, eventually, write_config


def test_a_plain_install_of_the_wheel_runs_without_torch(tmp_path, inside, mosquitto):
    root, programs = Path(__file__).parents[1], tmp_path / "venv/bin"
    subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, root], check=True, capture_output=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", programs.parent], check=True)
    pip = [sys.executable, "-m", "pip", "--python", programs / "python"]
    wheel = next(tmp_path.glob("*.whl"))
    subprocess.run([*pip, "install", "--quiet", "--no-compile", "-c", root / "constraints.txt", wheel], check=True)
    assert "torch" not in subprocess.check_output([*pip, "freeze"], text=True).replace(str(tmp_path), "")

    mosquitto.start()
    command = [programs / "greenhouse", "run", "--config", write_config(tmp_path, mosquitto.port)]
    with Subscriber(mosquitto.port) as subscriber, subprocess.Popen(command, cwd=tmp_path) as service:
        try:
            assert eventually(lambda: subscriber.json("forecast"))[0]["horizons"][0]["t_in"] == 30
        finally:
            service.terminate()
    refusal = subprocess.run([programs / "greenhouse", "train", "h.csv", "--out", "m"], capture_output=True, text=True)
    assert 'pip install ".[train]"' in refusal.stderr
