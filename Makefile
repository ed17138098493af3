BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
export ORT_DISABLE_TELEMETRY := 1
# The tests start hundreds of processes, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-esphome model soak fuzz bench bench-control tune-rival prove prove-arm prove-install prove-systemd prove-home-assistant

demo: .venv/demo-installed
	@$(BIN)/greenhouse demo $(ARGS)

test: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses 3 $(ARGS)

# Has ESPHome itself check a generated file. It pins many packages, so it has an environment of its own.
test-esphome: .venv/dev-installed
	$(BIN)/python -m venv .venv/esphome
	.venv/esphome/bin/python -m pip install --quiet esphome
	$(BIN)/python -m tests.devices.check_esphome .venv/esphome/bin/esphome

# Rebuilds the shipped model from the histories in $(GREENHOUSE_DATA)/training.
model: .venv/dev-installed
	$(BIN)/python -m greenhouse_training.learning.shipped "$(GREENHOUSE_DATA)/training" edge/greenhouse_edge/forecast/shipped.onnx

.venv/pyvenv.cfg: .python-version
	rm -rf .venv
	deploy/make-venv.sh .venv

.venv/demo-installed: pyproject.toml constraints.txt .venv/pyvenv.cfg
	@echo "Installing into .venv ..."
	$(INSTALL) --editable ".[demo]"
	@touch $@

.venv/dev-installed: pyproject.toml constraints.txt requirements-dev.txt .venv/pyvenv.cfg
	@echo "Installing into .venv ..."
	$(INSTALL) --editable ".[alerts,demo,train]" --requirement requirements-dev.txt
	@touch $@ .venv/demo-installed

# Slow, and for root on an x86-64 Debian: see docs/installing.md. They test the committed HEAD.
prove: prove-arm prove-install prove-systemd

prove-arm: .venv/dev-installed
	tests/target/arm.sh

prove-install:
	tests/target/install.sh bookworm trixie

prove-systemd: .venv/demo-installed
	tests/target/systemd.sh bookworm
	tests/target/systemd.sh trixie

# Home Assistant needs an environment of its own. Its MQTT integration needs the rest.
prove-home-assistant: .venv/dev-installed
	$(BIN)/python -m venv .venv/home-assistant
	.venv/home-assistant/bin/python -m pip install --quiet homeassistant==2027.1.0 \
		paho-mqtt aiohasupervisor cronsim securetar PyTurboJPEG av numpy ifaddr ha-ffmpeg
	HOME_ASSISTANT_PYTHON=.venv/home-assistant/bin/python $(BIN)/pytest tests/home_assistant/proof.py

soak: .venv/dev-installed
	$(BIN)/python -m tests.soak.leaks
	$(BIN)/python -m tests.soak.run 365

fuzz: .venv/dev-installed
	$(INSTALL) atheris
	$(BIN)/python -m tests.benchmarks.fuzz -max_total_time=60 -max_len=41

# Any history of a month or more will do. The last step downloads Chronos-2.
HISTORY ?= $(GREENHOUSE_DATA)/benchmark/bleiswijk-cucumber-2018.csv
bench: .venv/dev-installed
	$(BIN)/python -m tests.benchmarks.speed "$(HISTORY)"
	$(BIN)/python -m tests.benchmarks.footprint "$(HISTORY)"
	$(BIN)/python -m tests.benchmarks.page "$(HISTORY)"
	$(BIN)/python -m tests.benchmarks.import_speed "$(HISTORY)"
	$(BIN)/python -m tests.benchmarks.export_speed "$(HISTORY)"
	$(BIN)/python -m tests.benchmarks.training_speed "$(HISTORY)" 40
	$(INSTALL) chronos-forecasting
	$(BIN)/python -m tests.benchmarks.against_chronos "$(HISTORY)"

# Our controller against a climate computer: see docs/planning.md. It needs gcc, and no data.
CONTROL_PACKAGES := .venv/bench-control
CONTROL_BENCHMARK := PYTHONPATH="$(CONTROL_PACKAGES):$(PYTHONPATH)" OPENBLAS_NUM_THREADS=1 $(BIN)/python -m tests.benchmarks.control
TRIALS ?= 1200

bench-control: $(CONTROL_PACKAGES)/installed
	$(CONTROL_BENCHMARK) $(ARGS)

tune-rival: $(CONTROL_PACKAGES)/installed
	$(CONTROL_BENCHMARK) --tune $(TRIALS) $(ARGS)

$(CONTROL_PACKAGES)/installed: tests/benchmarks/control/requirements.txt .venv/dev-installed
	rm -rf $(CONTROL_PACKAGES)
	$(BIN)/python -m pip install --quiet --no-deps --target $(CONTROL_PACKAGES) --requirement $<
	@touch $@
