# Needs only Python 3.11 or later. Each target installs what it lacks into .venv.
PYTHON ?= python3
BIN := .venv/bin
# Most installed modules are never imported, so Python byte-compiles each one on first use instead.
export PIP_COMPILE := 0
unexport PYTHONDONTWRITEBYTECODE
PIP := $(BIN)/python -m pip
ADD = $(PIP) install --quiet --disable-pip-version-check
INSTALL = $(ADD) --editable
CYTHON := $(shell find arena -name '*.pxd' -o -name '*.pyx')
COMPILED := $(CYTHON) $(addsuffix .py,$(basename $(CYTHON)))

.PHONY: tournament test lint docs bench reference

tournament: .venv/compiled
	@$(BIN)/arena tournament $(ARGS)

test: .venv/has-test .venv/compiled
	$(BIN)/python -m compileall -q arena
	$(BIN)/pytest -n auto --dist loadgroup $(if $(CI),,-m 'not slow') $(ARGS)

lint: .venv/has-test .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/has-docs
	$(BIN)/mkdocs build --strict --quiet

reference: .venv/has-test
	PYTHONPATH=tests:benchmarks $(BIN)/python -m support.manual

bench: .venv/has-bench .venv/compiled
	$(BIN)/python benchmarks/speed.py $(ARGS)
	$(BIN)/python benchmarks/library.py
	$(BIN)/python benchmarks/scale.py timed_field

# The libraries are downloaded while the engine is compiled. If Python has a recent pip, that pip
# does the work, which saves the seconds that venv takes to install one.
SET_UP = $(MAKE) --no-print-directory --jobs 2 engine libraries
.venv/has-arena: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: try make PYTHON=python3.12")'
	@echo "Setting up, which is needed only once and can take a minute." >&2
	@echo "  Installing libraries into .venv, and compiling the game engine ..." >&2
	@if $(PYTHON) -m pip --help 2>/dev/null | grep -q -e --python; then \
		$(PYTHON) -m venv --without-pip .venv && $(SET_UP) PIP='$(PYTHON) -m pip --python $(BIN)/python'; \
	else $(PYTHON) -m venv .venv && $(SET_UP); fi
	@echo "Ready. The command is $(BIN)/arena." >&2
	@touch $@

.PHONY: engine libraries
engine:
	@$(INSTALL) . --no-deps

libraries:
	@$(BIN)/python -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"], sep="\n")' >.venv/requirements.txt
	@$(ADD) pip --requirement .venv/requirements.txt
	@echo "  The libraries are installed." >&2
	@# Byte-compile what a tournament imports, while the engine is still being compiled.
	@ARENA_PURE_PYTHON=1 $(BIN)/python -c 'import arena.cli.commands.tournament, arena.sandbox.forkserver'

# It may fail, offline for instance: edited modules then run as plain Python.
.venv/compiled: .venv/has-arena arena/compiled.py $(COMPILED)
	-@$(BIN)/python -c 'from arena.compiled import built_files; exit(not built_files())' \
		|| { echo 'Compiling the game engine ...' >&2; $(INSTALL) . --no-deps --retries 0; }
	@touch $@

.venv/has-%: .venv/has-arena
	$(INSTALL) '.[$*]'
	@touch $@
