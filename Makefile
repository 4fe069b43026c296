PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: run test lint bench

# make run RESULTS=path/to/results
run: $(VENV)/.has-base
	$(BIN)/evalcore serve $(if $(RESULTS),"$(RESULTS)")

test: $(VENV)/.has-test
	$(BIN)/python -m pytest

lint: $(VENV)/.has-test $(VENV)/.has-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.has-bench
	$(BIN)/python -m benchmarks

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "evalcore needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-%: pyproject.toml | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable ".$(if $(filter-out base,$*),[$*])"
	@touch $@
