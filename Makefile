PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-superset lint bench pack sql-reference

demo: .venv/installed
	$(BIN)/wayfix demo

test: lint
	$(BIN)/pytest -n 2 --dist loadfile $(PYTEST_OPTIONS)

test-superset: .venv/installed-dev .venv-superset/installed
	$(BIN)/pytest tests/dashboards/browse_superset.py

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/sqlfluff lint --processes 2 dbt_project sql

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks $(TOPICS)

sql-reference: .venv/installed
	$(BIN)/python -m wayfix.sql_reference

pack: .venv/installed
	rm -rf wayfix-pack
	$(BIN)/pip wheel --quiet --wheel-dir wayfix-pack/wheels .
	$(BIN)/wayfix runtime save wayfix-pack/server
	$(BIN)/python -c 'import sysconfig; print(sysconfig.get_config_var("SOABI"))' > wayfix-pack/platform
	cp deploy/install-pack.sh wayfix-pack/install.sh

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(None if (3, 11) <= sys.version_info[:2] <= (3, 13) else "wayfix needs Python 3.11 to 3.13: try make PYTHON=python3.13")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/installed

SUPERSET_PYTHON ?= python3.11

.venv-superset/installed: docker/superset/requirements.txt
	$(SUPERSET_PYTHON) -m venv --clear .venv-superset
	.venv-superset/bin/pip install --quiet --no-deps --requirement $<
	touch $@
