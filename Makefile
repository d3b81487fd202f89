PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
DEMO_RUNS = data/replications/yjit-duet/runs

.PHONY: exhaustive demo test quick lab lint notebooks docs

demo: $(VENV)/.core  ## Compare recorded runs of Redmine without and with YJIT, and write the plots to demo/.
	@$(BIN)/rrbstats compare $(DEMO_RUNS) --by variant --plots demo

test: $(VENV)/.test
	$(BIN)/pytest -n auto --maxprocesses 4 -rs

exhaustive: $(VENV)/.test  ## The cases that CI has no time for, such as every shipped report.
	$(BIN)/pytest -n auto --maxprocesses 4 -q -m exhaustive

quick: $(VENV)/.test  ## The tests that are not marked as slow.
	$(BIN)/pytest -n auto --maxprocesses 4 -q -m "not slow"

docs: $(VENV)/.test  ## Store the output and the pictures of the manual's examples, the table of findings and the Python reference.
	$(BIN)/python -m tests.manual

lab: $(VENV)/.lab
	$(BIN)/jupyter lab notebooks/start-here.ipynb

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

notebooks: $(VENV)/.test  ## Run every notebook and store its outputs.
	$(BIN)/python -m tests.notebook_runner

$(VENV)/.core: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "rrbstats needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/.test $(VENV)/.lab $(VENV)/.lint: $(VENV)/.%: $(VENV)/.core
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@
