PYTHON ?= python3
VENV ?= .venv
# NeMo Gym's interpreter: a path, or a version for uv to find.
NEMO_PYTHON ?= 3.13
# Harbor's, in the same way.
HARBOR_PYTHON ?= 3.12
BIN := $(abspath $(VENV))/bin
UV := $(BIN)/uv
export TRAINER_VENVS ?= $(abspath $(VENV))/trainers
# The matrices here are small, and more BLAS threads would only spin.
export OMP_NUM_THREADS ?= 1

.PHONY: run test test-long test-slow lint bench dev trainers pins

run: $(VENV)/.run
	$(BIN)/python app.py

test: dev
	$(BIN)/pytest -n 2 --dist worksteal $(PYTEST_ARGS)

test-long: trainers
	$(BIN)/pytest -n 2 --dist worksteal -m long $(PYTEST_ARGS)

test-slow: trainers $(VENV)/.roadrunner $(VENV)/.nemo $(VENV)/.skyrl $(VENV)/.harbor
	$(BIN)/pytest -m slow $(PYTEST_ARGS)

# mypy and the import check need the package under its own name, whatever the checkout is called.
lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	link=$$(mktemp -d) && trap 'rm -r $$link' EXIT && ln -s "$(CURDIR)" $$link/science_env && cd $$link && \
	  $(BIN)/mypy --config-file science_env/pyproject.toml --cache-dir "$(CURDIR)/.mypy_cache" science_env && \
	  $(BIN)/lint-imports science_env/pyproject.toml --no-cache

bench: dev
	$(BIN)/python -m benchmarks $(PARTS)

dev: $(VENV)/.dev

trainers: $(VENV)/.trainers

pins: dev
	$(call pin,requirements.txt,the server,--extra sbml)
	$(call pin,requirements-dev.txt,the tests and checks,--group dev -c $(VENV)/requirements.txt)

pin = $(UV) pip compile -q --universal --python-version 3.11 --no-header --no-annotate --upgrade pyproject.toml \
	$(3) -o $(VENV)/$(1) && \
	{ echo '\# What runs $(2), pinned. `make pins` writes this file.'; cat $(VENV)/$(1); echo '-e .'; } > $(1)

# numba compiles the integrator at its first use and keeps the result, so no episode has to wait for that.
compile = $(BIN)/python -c "import science_env; science_env.ScienceEnvironment().reset(task_id='moving_world')"

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: requirements.txt pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -r requirements.txt
	$(compile)
	touch $@

$(VENV)/.dev: requirements-dev.txt pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q $$(grep '^uv==' requirements-dev.txt)
	$(UV) pip install -q --python $(BIN)/python -r requirements-dev.txt
	$(compile)
	touch $@

# These libraries cannot share an environment. torch goes first and by pip, which takes a CPU build if it has one.
$(VENV)/.trainers: $(VENV)/.dev
	for name in trl verifiers mcp2; do $(UV) venv -q --allow-existing --python $(BIN)/python $(TRAINER_VENVS)/$$name; done
	$(BIN)/pip --python $(TRAINER_VENVS)/trl/bin/python install -q --no-compile --no-deps torch==2.13.0
	$(UV) pip install -q --python $(TRAINER_VENVS)/trl/bin/python \
	  torch==2.13.0 trl==1.20.0 transformers==5.27.1 datasets==5.2.0 -e .
	$(UV) pip install -q --python $(TRAINER_VENVS)/verifiers/bin/python 'verifiers[openenv]==0.4.0' openenv==0.4.1 -e .
	$(UV) pip install -q --python $(TRAINER_VENVS)/mcp2/bin/python mcp==2.4.1
	touch $@

# Another simulator of SBML, which the slow tests compare ours with.
$(VENV)/.roadrunner: $(VENV)/.dev
	$(UV) pip install -q --python $(BIN)/python libroadrunner==2.12.0
	touch $@

$(VENV)/.nemo: $(VENV)/.dev
	$(UV) venv -q --allow-existing --python $(NEMO_PYTHON) $(TRAINER_VENVS)/nemo
	$(UV) pip install -q --python $(TRAINER_VENVS)/nemo/bin/python nemo-gym==0.7.0 -e .
	touch $@

# Harbor gets no copy of this package, since an exported dataset must run without one.
$(VENV)/.harbor: $(VENV)/.dev
	$(UV) venv -q --allow-existing --python $(HARBOR_PYTHON) $(TRAINER_VENVS)/harbor
	$(UV) pip install -q --python $(TRAINER_VENVS)/harbor/bin/python harbor==0.26.0
	touch $@

# SkyRL's config and generator run without its GPU libraries, and on Python 3.11.
$(VENV)/.skyrl: $(VENV)/.dev
	$(UV) venv -q --allow-existing --python $(BIN)/python $(TRAINER_VENVS)/skyrl
	$(BIN)/pip --python $(TRAINER_VENVS)/skyrl/bin/python install -q --no-compile --no-deps --ignore-requires-python \
	  torch==2.13.0 skyrl==0.5.0
	$(UV) pip install -q --python $(TRAINER_VENVS)/skyrl/bin/python torch==2.13.0 transformers==5.16.1 ray==2.57.0 \
	  aiohttp cloudpathlib datasets jaxtyping loguru omegaconf peft pillow pybase64 skyrl-gym torchdata xxhash \
	  zstandard -e .
	touch $@
