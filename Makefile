PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# Home Assistant needs its own Python and environment.
HOME_ASSISTANT_PYTHON ?= python3.13
HOME_ASSISTANT := build/home-assistant

.PHONY: demo test test-home-assistant lint

demo: $(VENV)/.installed
	$(BIN)/wattsieve demo

test: $(VENV)/.installed-dev
	$(BIN)/pytest -q -n 2 --dist loadfile

test-home-assistant: $(VENV)/.installed-dev $(HOME_ASSISTANT)/.installed
	WATTSIEVE_HOME_ASSISTANT_PYTHON=$(abspath $(HOME_ASSISTANT))/bin/python $(BIN)/pytest -q tests/services/home_assistant

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e '.[dev]'
	touch $@

$(HOME_ASSISTANT)/.installed:
	$(HOME_ASSISTANT_PYTHON) -m venv $(HOME_ASSISTANT)
	$(HOME_ASSISTANT)/bin/pip install -q homeassistant==2026.2.3 ifaddr
	touch $@
