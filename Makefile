# Each target sets up what it needs in .venv.
#   TORCH   what pip installs for PyTorch, e.g. TORCH="torch==2.13.0", or a CPU build with its --index-url
#   TIER    quick leaves out the slow tests, and all adds whole runs of benchmarks/, e.g. make test TIER=quick
#   ARGS    settings for the study, e.g. make study ARGS="data=open"
PYTHON ?= python3
TORCH ?= torch
VENV ?= .venv
BIN := $(VENV)/bin
TIER ?= usual
TESTS_quick := not slow
TESTS_usual := not benchmarks

.PHONY: study test lint

study: $(VENV)/.installed
	$(BIN)/embedlab study $(ARGS)

test: $(VENV)/.installed-dev
	$(BIN)/pytest -n 2 --dist worksteal -m "$(TESTS_$(TIER))"

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet $(TORCH)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
