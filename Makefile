PYTHON ?= python3
BIN := .venv/bin
PINS := envs/requirements.txt
PYTEST := $(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

.PHONY: rulegraph demo snapshot test test-all test-slurm test-wheel test-hub lint format install lock

demo: install  ## Judges each paper's headline claim, and writes the report
	$(BIN)/snakemake demo

snapshot: install  ## Our own tables, verdicts, pictures and quoted figures, from the kept scores
	$(BIN)/genvsdisc snapshot

test: .venv/.dev  ## Compiled first, as the tests start many processes
	$(BIN)/python -m compileall -q src
	$(PYTEST) -m 'not slow'

test-all: test  ## And then the slow ones
	$(PYTEST) -m slow

test-slurm: .venv/.dev  ## As root: starts a one-node Slurm in namespaces of its own
	tests/slurm/cluster.sh $(BIN)/pytest -n 5 tests/slurm

test-wheel: .venv/.dev  ## Installs the wheel, and the last commit by its git URL
	GENVSDISC_WHEEL=1 $(BIN)/pytest -n 2 tests/wheel

test-hub: .venv/.dev  ## Downloads five published models
	GENVSDISC_HUB_TESTS=1 $(BIN)/pytest -n 2 tests/models/test_backbones.py tests/audit/test_trained.py -k from_the_hub

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/lint-imports
	$(BIN)/snakemake --lint

format: .venv/.dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	$(BIN)/snakefmt Snakefile workflow

install: .venv/.installed

lock: .venv/.dev  ## Pin what .venv holds of the dependencies in pyproject.toml
	$(BIN)/python envs/lock.py

rulegraph: install  ## The picture in docs/workflow.md; needs Graphviz
	$(BIN)/snakemake all --rulegraph --config scale=paper | dot -Tsvg > docs/rulegraph.svg

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "Python 3.11 or later is needed. Name one: make PYTHON=python3.12 $(MAKECMDGOALS)"; exit 1; }
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml $(PINS) | $(BIN)/pip
	@echo "Installing into .venv; this takes a few minutes, once."
	$(BIN)/pip install --quiet --constraint $(PINS) --editable .
	@touch $@

.venv/.dev: .venv/.installed
	$(BIN)/pip install --quiet --constraint $(PINS) --editable '.[apis,dev]'
	@touch $@
