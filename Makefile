# Needs only Python 3.11 or later. Each target installs what it lacks into .venv.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --editable
CYTHON := $(shell find arena -name '*.pxd' -o -name '*.pyx')
COMPILED := $(CYTHON) $(addsuffix .py,$(basename $(CYTHON)))

.PHONY: tournament test lint bench reference

tournament: .venv/compiled
	@$(BIN)/arena tournament $(ARGS)

test: .venv/has-test .venv/compiled
	$(BIN)/python -m compileall -q arena
	$(BIN)/pytest -n 3 --dist loadgroup $(if $(CI),,-m 'not slow') $(ARGS)

lint: .venv/has-test .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: .venv/has-test
	PYTHONPATH=tests:benchmarks $(BIN)/python -m support.manual

bench: .venv/has-bench .venv/compiled
	$(BIN)/python benchmarks/speed.py $(ARGS)
	$(BIN)/python benchmarks/library.py
	$(BIN)/python benchmarks/scale.py timed_field

.venv/has-arena: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: try make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(INSTALL) .
	@touch $@

# It may fail, offline for instance: edited modules then run as plain Python.
.venv/compiled: .venv/has-arena arena/compiled.py $(COMPILED)
	-@$(BIN)/python -c 'from arena.compiled import built_files; exit(not built_files())' \
		|| $(INSTALL) . --no-deps --retries 0
	@touch $@

.venv/has-%: .venv/has-arena
	$(INSTALL) '.[$*]'
	@touch $@
