PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

# The tests start hundreds of processes, and without cached bytecode each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-package test-real lint bench

run: .venv/installed
	@$(BIN)/nodgate $(if $(wildcard .env),--env-file .env) serve

test: .venv/installed-dev
	$(BIN)/pytest --quiet --numprocesses auto --dist worksteal

test-package: .venv/installed-dev
	PYTHON=$(PYTHON) $(BIN)/pytest --quiet --timeout 900 tests/package

# Other people's programs run here, so they get a network with nothing but loopback in it,
# and whatever they leave running ends with the tests.
test-real: .venv/installed-dev .real/agents/installed .real/hermes/installed .real/synapse/installed \
		.real/feishu-sdk/installed .real/wecom-sdk/installed
	unshare --map-root-user --net --pid --fork --kill-child --mount-proc sh -c \
		'ip link set lo up && exec $(BIN)/pytest --quiet --numprocesses 2 --timeout 600 $(or $(ONLY),tests/real)'

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks $(ONLY)

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP) --editable .
	$(BIN)/python -m compileall -q bot/agent bot/cli # or a Python that saves no bytecode compiles the hook at every call
	touch $@

.venv/installed-dev: .venv/installed
	$(PIP) 'pip>=25.1'
	$(PIP) --editable '.[discord,matrix]' --group dev --group examples
	touch $@

.real/python/installed:
	micromamba create --yes --quiet --prefix $(abspath $(@D)) --channel conda-forge python=3.14
	touch $@

.real/actionlint/installed:
	micromamba create --yes --quiet --prefix $(abspath $(@D)) --channel conda-forge actionlint
	touch $@

.real/node/installed:
	micromamba create --yes --quiet --prefix $(abspath $(@D)) --channel conda-forge nodejs=24
	touch $@

.real/agents/installed: tests/real/package.json .real/node/installed
	mkdir -p $(@D) && cp $< $(@D)
	PATH="$(abspath .real/node/bin):$$PATH" npm install --prefix $(@D) --ignore-scripts --no-audit --no-fund
	touch $@

.real/hermes/installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check hermes-agent==0.19.0
	touch $@

.real/synapse/installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check matrix-synapse==1.167.1
	touch $@

.real/feishu-sdk/installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --no-compile lark-oapi==1.7.5
	touch $@

.real/wecom-sdk/installed: tests/real/sdks/package.json .real/node/installed
	mkdir -p $(@D) && cp $< $(@D)
	PATH="$(abspath .real/node/bin):$$PATH" npm install --prefix $(@D) --ignore-scripts --no-audit --no-fund
	touch $@
