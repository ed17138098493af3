PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
export ORT_DISABLE_TELEMETRY := 1

.PHONY: demo test model

demo: .venv/demo-installed
	@$(BIN)/greenhouse demo $(ARGS)

test: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses 3 $(ARGS)

# Rebuilds the shipped model from the histories in $(GREENHOUSE_DATA)/training.
model: .venv/dev-installed
	$(BIN)/python -m greenhouse_training.learning.shipped "$(GREENHOUSE_DATA)/training" edge/greenhouse_edge/forecast/shipped.onnx

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/demo-installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv ..."
	$(INSTALL) --editable ".[demo]"
	@touch $@

.venv/dev-installed: pyproject.toml constraints.txt requirements-dev.txt | $(BIN)/python
	@echo "Installing into .venv ..."
	$(INSTALL) --editable ".[demo,train]" --requirement requirements-dev.txt
	@touch $@ .venv/demo-installed
