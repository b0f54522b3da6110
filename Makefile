# For another Python: make test PYTHON=python3.13 VENV=.venv-3.13
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install -q
LOWEST = $(shell sed -n '/^dependencies/,/^]/s/^ *"\(.*\)>=\(.*\)",/\1==\2/p' pyproject.toml)
LOWEST_TESTS := docs gates intervals metrics reading released saved splits
LOWEST_NEEDS := hypothesis jsonschema lightgbm openpyxl pyarrow pytest pytest-xdist python-calamine statsmodels

.PHONY: demo test test-quick test-lowest test-install lint bench bench-explain bench-command bench-rankings calibration false-alarms generated clean

demo: $(VENV)/.runtime
	$(BIN)/resample cv sample_data/pumps.csv LogisticRegression --target failed --require 'roc_auc >= 0.7'

# Many tests start a process, and none should have to compile the package again.
test: $(VENV)/.dev
	$(BIN)/python -m compileall -q resample_cli
	$(BIN)/pytest -q -n auto --dist worksteal

test-quick: $(VENV)/.dev
	$(BIN)/pytest -q -n auto --dist worksteal -m 'not slow'

# Some of the tests, with each dependency at the lowest version that is declared.
test-lowest:
	$(PYTHON) -m venv .venv-lowest
	.venv-lowest/bin/python -m pip install -q -e '.[inspect]' $(LOWEST) $(LOWEST_NEEDS)
	.venv-lowest/bin/pytest -q -n auto $(LOWEST_TESTS:%=tests/*/test_%.py)

test-install:
	PYTHON=$(PYTHON) tests/install.sh

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# For some workloads only: make bench ONLY="cv ridge"
bench: $(VENV)/.bench
	$(BIN)/python -m compileall -q resample_cli
	$(BIN)/python benchmarks/run.py $(ONLY)

bench-explain: $(VENV)/.bench
	$(BIN)/python benchmarks/explaining.py

bench-command: $(VENV)/.bench
	$(BIN)/python benchmarks/command.py

bench-rankings: $(VENV)/.bench
	$(BIN)/python -m compileall -q resample_cli
	$(BIN)/python benchmarks/rankings.py

# It resumes where it was stopped. For some cells only: make calibration ONLY="--match series"
calibration: $(VENV)/.bench
	$(BIN)/python -m calibration $(ONLY)

false-alarms: $(VENV)/.bench
	$(BIN)/python -m calibration.ordinary

generated: $(VENV)/.runtime
	$(BIN)/python scripts/generate.py
	$(BIN)/python scripts/picture.py

clean:
	rm -rf .venv .venv-* build dist .calibration

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.runtime: pyproject.toml | $(BIN)/python
	$(INSTALL) -e .
	touch $@

# Dependency groups need this pip.
$(VENV)/.pip: | $(BIN)/python
	$(INSTALL) 'pip>=25.1'
	touch $@

$(VENV)/.dev: pyproject.toml $(VENV)/.pip
	$(INSTALL) -e '.[parquet,excel,spss,inspect,dask,skops,onnx,mlflow]' --group dev
	touch $@ $(VENV)/.runtime

$(VENV)/.bench: pyproject.toml $(VENV)/.pip
	$(INSTALL) -e . --group bench
	touch $@
