PYTHON ?= python3
BIN := .venv/bin
# Compiling every module ahead takes most of an install's time, and few of them are ever imported.
INSTALL := $(BIN)/python -m pip install --disable-pip-version-check --no-compile
TORCH := torch==2.13.0

.PHONY: setup run test lint format reference

setup: .venv/.installed

run: setup
	$(BIN)/cairn run

test: setup
	$(BIN)/python -m pytest $(ARGS)

lint: setup
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

format: setup
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

reference: setup
	$(BIN)/python -m infra.reference

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' || \
		{ echo "Cairn needs Python 3.11 to 3.13. Name one: make PYTHON=python3.12"; exit 1; }
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

# PyTorch goes first, since PyPI's Linux build brings gigabytes of CUDA that Cairn never uses.
# In turn: a wheel that pip has at hand, PyTorch's own CPU build, and only then PyPI's.
.venv/.installed: pyproject.toml | $(BIN)/python
	$(INSTALL) --no-deps --no-index $(TORCH) 2>/dev/null || \
		$(INSTALL) --no-deps --retries 1 --index-url https://download.pytorch.org/whl/cpu $(TORCH) || \
		$(INSTALL) --no-deps $(TORCH)
	$(INSTALL) --editable '.[dev]'
	@touch $@
