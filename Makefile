PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --constraint constraints.txt

.PHONY: run test lint docs bench bench-gate bench-scale bench-gpu test-open-clip mutants constraints

run: .venv/installed
	$(BIN)/clipcheck run suites/quickstart.yaml $(ARGS)

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed-dev
	$(BIN)/python -m scripts.reference

mutants: .venv/installed-dev
	$(BIN)/python -m scripts.mutants

bench: .venv/installed-dev .venv-peers/installed
	$(BIN)/python -m benchmarks.speed $(ARGS)

bench-gate: .venv/installed
	$(BIN)/python -m benchmarks.faults $(ARGS)

bench-scale: .venv/installed
	$(BIN)/python -m benchmarks.scale $(ARGS)

bench-gpu: .venv/installed-dev
	$(BIN)/python -m benchmarks.gpu $(ARGS)

test-open-clip: .venv-peers/installed
	.venv-peers/bin/pytest tests/models/backends/test_openclip.py

constraints: .venv/installed-dev
	echo "# The versions that were tested. Regenerate with: make constraints" > constraints.txt
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' >> constraints.txt

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(PIP) --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(PIP) --editable '.[dev]'
	touch $@

# MTEB and open_clip need torchvision, so they have an environment of their own.
.venv-peers/installed: pyproject.toml
	test -x .venv-peers/bin/pip || $(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet torch==2.14.1 torchvision==0.29.1 mteb hypothesis --editable '.[open-clip]'
	touch $@
