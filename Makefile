PYTHON ?= $(firstword $(shell command -v python3.11 python3))
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python

.PHONY: demo setup test test-all lint reference pins

demo: .venv/.embedded  ## Set up, then evolve order-desk with the embedded model
	$(BIN)/pgraph evolve order-desk $(ARGS)

setup: .venv/.embedded

test: .venv/.dev  ## The quick tests: no model, no download
	$(BIN)/pytest -q -n auto $(ARGS)

test-all: .venv/.all  ## The slow tests and the real-model check
	$(BIN)/pytest -q -n auto -m slow
	$(BIN)/pytest -q -m real_model

lint: .venv/.all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: .venv/.dev  ## Write docs/reference.md from the code
	$(BIN)/python docs/reference.py

pins: $(BIN)/uv  ## Update the pinned versions
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header --no-annotate \
		pyproject.toml --output-file constraints.txt

$(BIN)/uv:
	@echo "Setting up .venv"
	@$(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet --disable-pip-version-check uv

.venv/.%: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --constraints constraints.txt --editable ".[$*]"
	@touch $@
