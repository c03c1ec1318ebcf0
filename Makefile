PYTHON ?= python3
# The release that the tests run on.
TORCH ?= torch==2.13.0
BIN := .venv/bin
PEER_bt := bt==1.4.1
PEER_vectorbt := vectorbt==1.2.3
PEER_zipline := zipline-reloaded==3.2.1
PEERS := $(patsubst %,.venv-peers/%/installed,bt vectorbt zipline)

.PHONY: demo test test-oldest lint benchmark docs

demo: .venv/installed
	$(BIN)/plugfolio run gedmd

test: .venv/installed-dev
	$(BIN)/pytest -q -n auto

# Each dependency at the lowest version that pyproject.toml admits.
test-oldest:
	$(PYTHON) -m venv .venv-oldest
	grep -oE '"[a-z][^"]*>=[0-9.]+"' pyproject.toml | sed -E 's/"|\[.*\]//g; s/>=/==/' > .venv-oldest/pins
	.venv-oldest/bin/pip install -q -c .venv-oldest/pins -e '.[dev]'
	.venv-oldest/bin/pytest -q -n auto

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/installed-dev $(PEERS)
	$(BIN)/python -m benchmarks $(NAME)

docs: .venv/installed
	$(BIN)/python docs/make_reference.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q $(TORCH)
	$(BIN)/pip install -q -e '.[dev]'
	touch $@ .venv/installed

# Peers alone, each apart: zipline needs an older pandas, and vectorbt's licence does not fit ours.
.venv-peers/%/installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install -q $(PEER_$*) pyarrow
	touch $@
