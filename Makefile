# Every target sets up .venv when it needs to. ARGS="..." passes options on.
PYTHON ?= python3
BIN := .venv/bin
GRIDQ := $(BIN)/gridq
PYTEST := $(BIN)/python -m pytest -q -n 2 --dist worksteal
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
# The pinned torch has builds for these alone. A .venv with another Python, or no pip, is made again.
USABLE := import sys; (3, 11) <= sys.version_info < (3, 15) or \
	sys.exit("gridq needs Python 3.11 to 3.14: name one, as in make install PYTHON=python3.13")
CONFIGS := $(basename $(notdir $(wildcard configs/*.yaml configs/*/*.yaml)))

.PHONY: help install demo train-sudoku train-minesweeper compare compare-original play \
	tensorboard test test-all lint benchmark studies results pretrained gpu-check
MAKEFLAGS += --no-print-directory

help: ## this list
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-19s %s\n", $$1, $$2}' Makefile
	@printf '  make %-19s %s\n' train-CONFIG 'train one file of configs/, such as train-sudoku-hindsight'
	@echo 'ARGS="--seed 1" passes options on.'

.venv/.installed: pyproject.toml constraints.txt
	@$(BIN)/python -c '$(USABLE); import pip' 2>/dev/null || \
		{ $(PYTHON) -c '$(USABLE)' && $(PYTHON) -m venv --clear .venv; }
	@echo "Installing gridq into .venv; this takes a minute or more." >&2
	@$(PIP) -e .
	@touch $@

.venv/.dev: .venv/.installed
	@$(PIP) -e ".[dev]"
	@touch $@

install: .venv/.installed ## install into .venv

demo: install ## train a Minesweeper agent that wins most Beginner games, in under a minute
	@$(GRIDQ) train minesweeper-demo $(ARGS)
	@$(GRIDQ) compare --latest minesweeper-tabular minesweeper-demo --board beginner

train-sudoku: install ## train the reference (briefly; FULL=1 for all of it), sudoku-conv and sudoku-selfplay
	@$(BIN)/python -m gridq.cli.train_sudoku $(if $(FULL),--full) $(ARGS)

train-minesweeper: install ## train the table, its neural twin, minesweeper-dqn and minesweeper-hindsight
	@$(GRIDQ) train minesweeper-tabular $(ARGS)
	@$(GRIDQ) train minesweeper-twin $(ARGS)
	@$(GRIDQ) train minesweeper-dqn $(ARGS)
	@$(GRIDQ) train minesweeper-hindsight $(ARGS)
	@$(GRIDQ) compare --latest minesweeper-tabular minesweeper-twin minesweeper-dqn minesweeper-hindsight

compare-original: install ## the original's experiment, for the table and its neural twin
	@$(BIN)/python -m benchmarks.original $(ARGS)

.PHONY: $(addprefix train-,$(CONFIGS))
$(addprefix train-,$(CONFIGS)): train-%: install
	@$(GRIDQ) train $* $(ARGS)

compare: install ## play tables, networks and baselines on the same boards; writes reports/index.html
	@$(GRIDQ) compare --report reports $(ARGS)

play: install ## play both games in a browser, beside the agents
	@$(GRIDQ) play $(ARGS)

tensorboard: install ## show every run's curves
	@$(BIN)/tensorboard --logdir logs $(ARGS)

test: .venv/.dev ## run the quick tests, in two processes (ARGS="-n 0" for one)
	@$(PYTEST) -m "not slow" $(ARGS)

test-all: .venv/.dev ## run the slow ones too: compiling, export, browser, Dask, DDP, wheel
	@$(PYTEST) $(ARGS)

lint: .venv/.dev ## run ruff and mypy
	@$(BIN)/ruff check .
	@$(BIN)/ruff format --check .
	@$(BIN)/mypy

benchmark: .venv/.dev ## measure speed beside Stable-Baselines3 and qqwing
	@$(BIN)/python -m benchmarks.speed $(ARGS)

results: install ## measure the shipped agents again, for docs/results.md
	@$(BIN)/python -m benchmarks.results $(ARGS)

studies: install ## train and plot the experiments of docs/studies.md
	@$(BIN)/python -m benchmarks.studies $(ARGS)

pretrained: install ## train the shipped agents again (hours; ARGS=sudoku-conv for one)
	@$(BIN)/python -m benchmarks.pretrained $(ARGS)

gpu-check: .venv/.dev ## run the CUDA tests, prove learning and report throughput
	@$(BIN)/python -m benchmarks.gpu_check $(ARGS)
