PYTHON ?= python3
BIN := .venv/bin
DEVICE ?= cuda

.PHONY: install demo test test-quick lint floors pins gpu-check

install: .venv/installed

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@

demo: install
	$(BIN)/python scripts/demo.py

# A file's tests stay together, since they share the runs that they train.
test: install
	$(BIN)/pytest --quiet --numprocesses auto --maxprocesses 8 --dist loadfile

# The nine guarantees, the tests that are not marked slow, and a sample of every package.
test-quick: install
	$(BIN)/pytest --quiet --numprocesses auto --maxprocesses 8 --dist loadfile -m "quick or not slow"

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The guarantees, memory and speed on a GPU. DEVICE=cpu rehearses it at small size.
gpu-check: install
	$(BIN)/python -m benchmarks.gpu_check --device $(DEVICE)

# The tests, on the oldest releases that pyproject.toml allows.
floors:
	$(PYTHON) scripts/floors.py --numprocesses auto --maxprocesses 8 --dist loadfile

# After changing a dependency: install it into .venv, then pin what is there.
pins:
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' > requirements.txt
