PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
AZ := $(BIN)/python -m dev.sandbox $(VENV)/az
PLAN := $(AZ) containerapp scale-plan
BICEP := $(abspath $(VENV))/bicep
SOURCES := setup.py $(shell find azext_scaleplan -name '*.py' -o -name '*.json')

.PHONY: demo test golden lint bench picture bicep

demo: $(VENV)/.extension
	$(PLAN) what-if --file examples/worker.yaml --queue-depth 600 --pretty
	$(PLAN) propose --file examples/worker.yaml --load examples/orders.csv --concurrency 4 \
		--processing-time 10s --max-wait 2m --pretty

test: $(VENV)/.tools
	PATH="$(abspath $(BIN)):$$PATH" AZURE_CONFIG_DIR=$(VENV)/az $(BIN)/python -m pytest -q -n auto

golden: $(VENV)/.tools
	WRITE_GOLDEN=1 $(BIN)/python -m pytest -q -n auto tests/golden

lint: $(VENV)/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.tools
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/python -m pytest -q -n auto -m sweep
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/python -m benchmarks.commands
	$(BIN)/python -m benchmarks.simulation 2
	$(BIN)/python -m benchmarks.search
	$(BIN)/python -m benchmarks.workers
	$(BIN)/python -m benchmarks.review

# Needs chromium on the PATH.
picture: $(VENV)/.az
	$(BIN)/python -m dev.picture

# The Bicep tests run when a compiler is on the PATH. This puts conda-forge's there, for make.
bicep: $(BIN)/bicep

# That build needs its variables set, and asks for an older .NET than it is installed with.
$(BIN)/bicep: | $(VENV)/.az
	micromamba create --quiet --yes --prefix $(BICEP) --channel conda-forge bicep
	printf '#!/bin/sh\nexport CONDA_PREFIX="%s" DOTNET_ROOT="%s/lib/dotnet" DOTNET_ROLL_FORWARD=Major\nexec "%s/bin/bicep" "$$@"\n' \
		$(BICEP) $(BICEP) $(BICEP) > $@
	chmod +x $@
	$@ --version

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
