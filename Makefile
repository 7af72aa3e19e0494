PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint

install: .venv/installed

.venv/installed: pyproject.toml requirements.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/python -m uv pip install --quiet --compile-bytecode -c requirements.txt -e '.[dev]'
	touch $@

demo: install
	test -e demo/Theory.lean || $(BIN)/theorymill init demo --example group
	$(BIN)/theorymill construct demo --max-time 2m --max-theorems 30

test: install
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
