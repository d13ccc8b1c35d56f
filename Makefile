PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
RSCRIPT := $(BIN)/python scripts/dev_r.py

.PHONY: demo test test-r test-python lint bench document setup

demo: setup
	$(BIN)/pystim demo

# The two halves run side by side.
test: .venv/dev setup
	$(MAKE) --jobs 2 --output-sync test-r test-python

test-r:
	$(RSCRIPT) scripts/check.R

test-python:
	$(BIN)/python -m pytest

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(RSCRIPT) scripts/lint.R

bench: .venv/dev setup
	for script in benchmarks/*.py; do $(BIN)/python $$script || exit 1; done
	for script in benchmarks/*.R; do $(RSCRIPT) $$script || exit 1; done

document: .venv/base
	$(RSCRIPT) -e 'roxygen2::roxygenise()'

setup: .venv/base
	$(BIN)/pystim setup

.venv/base: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "pystim needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(PIP) --editable .
	touch $@

.venv/dev: .venv/base
	$(PIP) --editable '.[all,dev]'
	touch $@
