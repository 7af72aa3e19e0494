PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo quick test lint

install: .venv/installed

.venv/installed: pyproject.toml requirements.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/python -m uv pip install --quiet --compile-bytecode -c requirements.txt -e '.[dev]'
	touch $@

demo: install
	test -e demo/Theory.lean || $(BIN)/theorymill init demo --example group
	$(BIN)/theorymill construct demo --max-time 2m --max-theorems 30

QUICK := tests/test_*.py tests/prompts tests/lean/syntax tests/lean/test_tools.py \
	tests/lean/judge/test_blanks.py tests/lean/judge/test_prelude.py \
	tests/blocks/test_claude_prover.py tests/blocks/provers/test_symbolic.py \
	tests/flows/theory/test_policy.py tests/flows/sweep/test_suite.py \
	tests/warehouse/store tests/warehouse/db/test_views.py

quick: install
	$(BIN)/pytest -n 2 --dist loadfile --quick $(QUICK)

test: install
	$(BIN)/pytest -n auto --dist worksteal -ra

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
