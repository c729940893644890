# Needs only Python 3.11 or later. Each target installs what it lacks into .venv.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --editable
CYTHON := $(wildcard arena/*/*.pxd arena/*/*.pyx)
COMPILED := $(CYTHON) $(addsuffix .py,$(basename $(CYTHON)))

.PHONY: tournament test lint bench

tournament: .venv/has-arena
	@$(BIN)/arena tournament $(ARGS)

test: .venv/has-test
	$(BIN)/python -m compileall -q arena
	$(BIN)/pytest -n 3 --dist loadgroup $(ARGS)

lint: .venv/has-test .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/has-bench
	$(BIN)/python benchmarks/speed.py $(ARGS)

.venv/has-arena: pyproject.toml hatch_build.py $(COMPILED)
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: try make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(INSTALL) .
	@touch $@

.venv/has-%: pyproject.toml | .venv/has-arena
	$(INSTALL) '.[$*]'
	@touch $@
