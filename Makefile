# `make` sets up and reproduces everything. `make help` lists the rest.

# local.mk is out of git. Put `VENV = PATH` in it to use an environment that you manage yourself.
-include local.mk
# The pinned versions have wheels for Python 3.14 and 3.15. Some tests need 3.14, so it comes first.
FITS := import sys; sys.exit(not (3, 14) <= sys.version_info < (3, 16))
PYTHON ?= $(shell for p in python3.14 python3.15 python3; do \
	$$p -c '$(FITS)' 2>/dev/null && echo $$p && exit; done; echo python3)
ifeq ($(VENV),)
VENV := $(CURDIR)/.venv
READY := .venv/ready
endif

# DVC runs each stage under $SHELL, with whichever python comes first on PATH.
SHELL := /bin/sh
export SHELL
export PATH := $(VENV)/bin:$(PATH)
PY := "$(VENV)/bin/python"
LAB := $(PY) -m perceptlab

.PHONY: all setup check compare history verify report sweep clean help
.DEFAULT_GOAL := all

all: $(READY) ## reproduce everything; RUN=NAME for one run, FORCE=1 to redo it all
	@$(LAB) repro $(RUN) $(if $(FORCE),--force)

setup: $(READY) ## only create .venv; TORCH_INDEX=URL takes torch from there

check: $(READY) ## do the results belong to the params and code? (no training)
	@$(LAB) check

compare: $(READY) ## did the change help? The workspace against HEAD, or REV="OLD [NEW]"
	@$(LAB) compare $(REV) $(ARGS)

history: $(READY) ## runs across the last commits; RUN=NAME N=20
	@$(LAB) history $(RUN) $(if $(N),--last $(N)) $(ARGS)

verify: $(READY) ## retrain elsewhere and check the results; REV=HEAD RUN=NAME
	@$(LAB) verify $(REV) $(addprefix --run ,$(RUN))

report: $(READY) ## write report.html; REV="OLD NEW" RUN=NAME
	@$(LAB) report $(REV) $(foreach run,$(RUN),--run '$(run)') $(ARGS)

sweep: $(READY) ## try settings; RUN=NAME SET="lr=0.1,0.3 activation=relu,tanh"
	@$(LAB) sweep $(RUN) $(foreach setting,$(SET),--set '$(setting)') $(ARGS)

clean: $(READY) ## delete what removed or renamed runs left behind
	@$(LAB) clean

help: ## show this list
	@awk -F ':.*## ' '/^[a-z]+:.*## /{printf "make %-8s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

# With no NVIDIA driver, torch's CPU build is a tenth of the download, if its index can be reached.
CPU_INDEX := https://download.pytorch.org/whl/cpu
TORCH_INDEX ?= $(shell test "$$(uname -s)" = Linux && ! test -e /proc/driver/nvidia \
	&& ! command -v nvidia-smi >/dev/null && $(PYTHON) -c 'import urllib.request as web; \
	web.urlopen("$(CPU_INDEX)/torch/", timeout=5)' 2>/dev/null && echo $(CPU_INDEX))
# uv installs in a third of pip's time, but knows nothing of a mirror that pip was told to use.
PIP := .venv/bin/python -m pip
FROM = $(addprefix --extra-index-url ,$(TORCH_INDEX))
by_uv = ! $(PIP) config list | grep -q '\.index-url' && $(PIP) install -qq uv \
	&& .venv/bin/uv pip install -q --python .venv --index-strategy unsafe-best-match $(FROM) $(1)
# Compiling leaves out the libraries' own tests. Some files never compile.
install = { $(by_uv) || $(PIP) install -q --no-compile $(FROM) $(1); } \
	&& { .venv/bin/python -m compileall -qq -j 0 -x '/(tests?|testing/_internal)/' .venv/lib >/dev/null 2>&1 || true; }

# The mark comes last, so an interrupted set-up starts again.
.venv/ready: requirements.txt $(wildcard pyproject.toml)
	@$(PYTHON) -c '$(FITS)' || { echo "Python 3.14 or 3.15 is needed. Install one, or name it: make PYTHON=/path/to/python3.15" >&2; exit 1; }
	@{ .venv/bin/python -c '$(FITS)' && $(PIP) --version; } >/dev/null 2>&1 || $(PYTHON) -m venv --clear .venv
	@echo "Installing requirements.txt into .venv. On a slow line this takes some minutes."
	@$(call install,-r requirements.txt)
	@touch $@

# For work on perceptlab itself. `perceptlab init` leaves out everything from here on.
.PHONY: test lint bench record
TOOLS := $(if $(READY),.venv/tools)
WITH_TOOLS := -e '.[pinned,dev]'

.venv/tools: .venv/ready
	@echo "Adding the tools for tests and benchmarks."
	@$(call install,$(WITH_TOOLS))
	@touch $@

test: $(TOOLS) ## run the tests
	$(PY) -m pytest -n 2 --dist loadfile $(ARGS)

lint: $(TOOLS) ## ruff, mypy, and the layers of imports
	$(PY) -m ruff check .
	$(PY) -m ruff format --check .
	$(PY) -m mypy
	lint-imports --no-cache --no-logo

bench: $(TOOLS) ## time perceptlab beside its peers; ONLY="recipe fast" picks parts
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(PY) -m benchmarks $(ONLY)

record: $(READY) ## train the most accurate MLP, outside the pipeline (5 to 15 minutes)
	$(PY) -m benchmarks.record
