# `make demo` and `make test` need only Python 3.11 or newer, and make.
PYTHON ?= python3
# `make test PINS=` takes the newest dependencies instead of the tested ones.
PINS ?= constraints.txt
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check $(if $(PINS),--constraint $(PINS))

.PHONY: demo test lint schema benchmark pins lowest

demo: .venv/product
	$(BIN)/vicinal demo

test: .venv/development
	$(BIN)/pytest --numprocesses auto --dist loadgroup $(ARGS)

lint: .venv/development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakemake --lint --config output=build/lint

schema: .venv/product
	$(BIN)/python -m vicinal.reference

benchmark: .venv/development
	$(INSTALL) --editable '.[benchmark]'
	$(BIN)/python -m benchmarks $(ARGS)
	$(if $(ARGS),,$(BIN)/python -m benchmarks.whole_run)

# Pins whatever .venv holds.
pins: .venv/development
	$(BIN)/python -m pip list --format freeze --exclude-editable --exclude pip --exclude setuptools > constraints.txt

# The tests with every direct dependency at its declared lower bound. The `slurm` extra would lift numpy's.
lowest:
	$(PYTHON) -m venv --clear build/lowest
	sed -En 's/.*"([a-z0-9-]+)>=([0-9.]+).*/\1==\2/p' pyproject.toml > build/lowest/bounds.txt
	build/lowest/bin/python -m pip install --quiet --constraint build/lowest/bounds.txt --editable '.[dev,fonts]'
	build/lowest/bin/pytest --numprocesses auto --dist loadgroup $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Vicinal needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/product: pyproject.toml $(PINS) | $(BIN)/python
	@echo "Installing Vicinal and its dependencies into .venv"
	@$(INSTALL) --editable .
	@touch $@

.venv/development: pyproject.toml $(PINS) | $(BIN)/python
	@echo "Installing Vicinal and its test tools into .venv"
	@$(INSTALL) --editable '.[dev,fonts,slurm]'
	@touch $@ .venv/product
