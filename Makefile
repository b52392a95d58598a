PYTHON ?= python3
UV := .uv/bin/uv
BIN := .venv/bin
COMPILE := --compile-bytecode
# The editable install links each file, so it is redone when a folder gains or loses one.
FOLDERS := $(shell find src/cemcast cli deployments flows registry tasks web -type d ! -name __pycache__)
unexport PYTHONDONTWRITEBYTECODE # or each process would compile its imports again

.PHONY: demo test lint benchmark install

demo: install
	$(BIN)/cemcast demo

# One thread each, or two workers on two cores spend their time waiting for each other.
# The files run in the order of their names: xdist would leave those with few, long tests for last.
# Most installed modules are never imported, so here they are compiled only when they are.
test: COMPILE :=
test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: install
	$(BIN)/python benchmarks/commands.py

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt $(FOLDERS) .venv/pyvenv.cfg
	$(UV) pip install --quiet --python .venv $(COMPILE) --constraint constraints.txt \
		--editable '.[dev]' --reinstall-package cemcast --config-settings-package cemcast:editable_mode=strict
	touch $@

# uv finds the Python that .python-version names, or fetches it.
.venv/pyvenv.cfg: .python-version | $(UV)
	$(UV) venv --quiet --clear --seed .venv

$(UV):
	$(PYTHON) -m venv .uv
	.uv/bin/pip install --quiet --disable-pip-version-check uv
