PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test test-brian2 test-newest test-newest-brian2 test-lowest test-arm lint docs

demo: $(VENV)/installed
	$(BIN)/brainsnn demo

# Many tests start an interpreter, and idle threads must not spin on the other worker's core.
unexport PYTHONDONTWRITEBYTECODE
export OPENBLAS_THREAD_TIMEOUT = 4
export OMP_WAIT_POLICY = passive
PYTEST = pytest -n 2 --dist worksteal

test: $(VENV)/installed-dev
	$(BIN)/$(PYTEST) $(TESTS)

# Brian2's own tests, on the device.
test-brian2: $(VENV)/installed-dev
	$(BIN)/python tests/device/brian2_suite.py

# Python 3.13 gets the newest release of every dependency.
NEWEST = VENV=.venvs/newest PYTHON=.venvs/python3.13/bin/python
test-newest: .venvs/python3.13
	$(MAKE) $(NEWEST) test

test-newest-brian2: .venvs/python3.13
	$(MAKE) $(NEWEST) test-brian2

.venvs/python3.13:
	micromamba create -y -q -p $(abspath $@) -c conda-forge python=3.13

# A quick set, with the lowest version of each dependency that setup.cfg allows.
QUICK = tests/engine/test_sweeps.py tests/encoding tests/readout tests/estimators/test_storage.py
test-lowest: $(VENV)/installed-dev
	$(PYTHON) -m venv .venvs/lowest
	$(BIN)/uv pip install -q -p .venvs/lowest --resolution lowest-direct -e .
	$(BIN)/uv pip install -q -p .venvs/lowest pytest pytest-xdist hypothesis
	.venvs/lowest/bin/$(PYTEST) $(QUICK)

# The differential tests on 64-bit ARM. Needs Debian's qemu-user and g++-aarch64-linux-gnu.
ARM = $(abspath .venvs/arm)
test-arm: $(VENV)/installed-dev
	micromamba create -y -q -p $(ARM) --platform linux-aarch64 --no-pyc -c conda-forge python=3.11
	$(BIN)/uv pip install -q --python-platform aarch64-manylinux_2_28 --python-version 3.11 \
		--target $(ARM)/lib/python3.11/site-packages . pytest hypothesis
	CXX=aarch64-linux-gnu-g++ qemu-aarch64 -L /usr/aarch64-linux-gnu $(ARM)/bin/python3.11 \
		-m pytest tests/engine/test_against_brian2.py tests/engine/test_generated.py

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/installed-dev
	$(BIN)/sphinx-build -W -q docs docs/_build

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: setup.cfg | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@

$(VENV)/installed-dev: setup.cfg | $(BIN)/python
	$(BIN)/pip install -q -e ".[dev]"
	touch $@ $(VENV)/installed
