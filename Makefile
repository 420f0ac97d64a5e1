PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin

.PHONY: run test lint

run: $(VENV)/.run
	$(BIN)/python app.py

test: $(VENV)/.dev
	$(BIN)/pytest -n 2 $(PYTEST_ARGS)

# mypy needs the package under its own name, whatever the checkout is called.
lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	link=$$(mktemp -d) && trap 'rm -r $$link' EXIT && ln -s "$(CURDIR)" $$link/science_env && cd $$link && \
	  $(BIN)/mypy --config-file science_env/pyproject.toml --cache-dir "$(CURDIR)/.mypy_cache" science_env

$(VENV)/.run: requirements.txt pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q -r requirements.txt
	touch $@

$(VENV)/.dev: requirements-dev.txt $(VENV)/.run
	$(BIN)/pip install -q -r requirements-dev.txt
	touch $@
