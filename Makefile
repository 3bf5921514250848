PYTHON ?= python3
BIN := .venv/bin
BUILD_INPUTS := pyproject.toml native/Cargo.toml native/Cargo.lock $(wildcard native/src/*.rs)
MINUTES ?= 5

.PHONY: train test lint

train: .venv/installed
	$(BIN)/scrim train starter --minutes $(MINUTES)
	$(BIN)/scrim match runs/starter chaser

test: .venv/installed-dev .venv/servers .venv/browser lint
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	cargo fmt --manifest-path native/Cargo.toml --check
	PYO3_PYTHON=$(abspath $(BIN)/python) cargo clippy --manifest-path native/Cargo.toml --locked -- -D warnings

.venv/servers: | $(BIN)/python
	.ci/servers $@

.venv/browser: | $(BIN)/python
	.ci/browser $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: $(BUILD_INPUTS) | $(BIN)/python
	$(BIN)/pip install -e .
	touch $@

.venv/installed-dev: $(BUILD_INPUTS) | $(BIN)/python
	$(BIN)/pip install -e ".[dev]"
	touch $@ .venv/installed
