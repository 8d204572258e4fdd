PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
AZ := $(BIN)/python -m dev.sandbox $(VENV)/az
SOURCES := setup.py $(shell find azext_scaleplan -name '*.py' -o -name '*.json')

.PHONY: demo test lint bench

demo: $(VENV)/.extension
	@$(AZ) containerapp scale-plan what-if --file examples/worker.yaml --queue-depth 600 --pretty

test: $(VENV)/.tools
	AZURE_CONFIG_DIR=$(VENV)/az $(BIN)/python -m pytest -q -n auto

lint: $(VENV)/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.az
	$(BIN)/python -m benchmarks.commands

$(VENV)/.az:
	$(PYTHON) -m venv $(VENV)
	@echo "Installing azure-cli into $(VENV); this takes a few minutes, once."
	$(BIN)/python -m pip install --quiet "azure-cli>=2.76"
	@touch $@

$(VENV)/.tools: $(VENV)/.az requirements-dev.txt
	$(BIN)/python -m pip install --quiet -r requirements-dev.txt
	@touch $@

$(VENV)/.extension: $(VENV)/.az $(SOURCES)
	$(AZ) install
	@touch $@
