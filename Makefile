PYTHON ?= python$(shell cat .python-version)
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: repro test gate gpu

repro: .venv/installed
	.venv/bin/dvc repro
	@.venv/bin/flipbench report

test: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/pytest --numprocesses auto --maxprocesses 4

gate: .venv/installed
	@.venv/bin/flipbench check --profile cifake
	@.venv/bin/flipbench check --profile development
	@.venv/bin/flipbench check --profile demo --retrain

gpu: .venv/installed
	.venv/bin/flipbench bench --only gpu_train
	.venv/bin/pytest -m gpu

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --constraint constraints.txt --editable '.[dev]'
	touch $@
