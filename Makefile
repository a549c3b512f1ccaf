PYTHON ?= python3
BIN := .venv/bin
unexport PYTHONDONTWRITEBYTECODE

.PHONY: example test lint reference benchmark

example: .venv/installed
	@$(BIN)/evalgate check

test: lint
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/pytest -n auto -q

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: .venv/installed
	$(BIN)/python scripts/write_reference.py

benchmark: .venv/installed-dev
	$(BIN)/python benchmarks/run.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	@touch $@

# The tests import a small part of what is installed, and compile that as they go.
.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --no-compile --editable '.[dev]'
	@touch $@ .venv/installed
