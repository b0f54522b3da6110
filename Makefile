PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench calibration schemas clean

demo: .venv/.runtime
	$(BIN)/resample cv sample_data/penguins.csv configs/penguins.yaml
	@echo
	$(BIN)/resample compare sample_data/pumps.csv configs/pumps.yaml

test: .venv/.dev
	$(BIN)/pytest -q -n auto

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# For some workloads only: make bench ONLY="cv ridge"
bench: .venv/.bench
	$(BIN)/python -m compileall -q resample_cli
	$(BIN)/python benchmarks/run.py $(ONLY)

# It resumes where it was stopped. For some cells only: make calibration ONLY="--match series"
calibration: .venv/.bench
	$(BIN)/python -m calibration $(ONLY)

schemas: .venv/.runtime
	$(BIN)/python docs/write_schemas.py

clean:
	rm -rf .venv build dist .calibration

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e '.[dev]'
	touch $@ .venv/.runtime

.venv/.bench: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e '.[bench]'
	touch $@
