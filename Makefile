# Any Python 3 with venv. It only installs uv, which provides the version in .python-version.
PYTHON ?= python3
BIN := .venv/bin
UV := .uv/bin/uv
INSTALL := $(UV) pip install --quiet --python $(BIN)/python --constraints constraints.txt
PYTEST_PARALLEL := $(BIN)/pytest --numprocesses 2 --dist loadfile

.PHONY: demo test test-slow test-team test-gpu stack lint bench install pins

demo: install
	$(BIN)/spectrail demo

test: .venv/dev-installed
	$(PYTEST_PARALLEL) -m "not team and not slow"

test-slow: .venv/dev-installed
	$(PYTEST_PARALLEL) -m "slow and not team"

test-gpu: .venv/dev-installed
	PYTHON=$(BIN)/python scripts/check_gpu.sh

# These two also need PostgreSQL's programs, and micromamba to fetch the others.
test-team: .venv/dev-installed .venv/programs/bin/weed
	$(BIN)/pytest -m team

stack: .venv/team-installed .venv/programs/bin/weed
	@$(BIN)/python infra/local.py $(if $(SERVE),--serve "$(SERVE)") $(if $(PORT),--port "$(PORT)")

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/bench-installed
	$(BIN)/python benchmarks/run.py $(ONLY)

install: .venv/installed

# Resolve the latest versions for every platform and extra.
pins: | $(UV)
	$(UV) pip compile --quiet pyproject.toml --all-extras --universal --upgrade --no-annotate \
		--custom-compile-command "make pins" --output-file constraints.txt

$(UV):
	$(PYTHON) -m venv .uv
	.uv/bin/python -m pip install --quiet uv

# An environment of another Python version is replaced.
.venv/pyvenv.cfg: .python-version | $(UV)
	$(UV) venv --quiet --clear --seed .venv

.venv/installed: .venv/pyvenv.cfg pyproject.toml constraints.txt | $(UV)
	$(INSTALL) --editable '.[instruments,onnx]'
	$(BIN)/python -m compileall -q src
	@touch $@

.venv/programs/bin/weed: | .venv/installed
	micromamba create --quiet --yes --prefix "$(CURDIR)/.venv/programs" --channel conda-forge \
		seaweedfs caddy docker-compose

.venv/team-installed: .venv/installed
	$(INSTALL) --editable '.[postgres,s3,cluster]'
	@touch $@

.venv/dev-installed: .venv/installed
	$(INSTALL) --editable '.[instruments,onnx,postgres,s3,cluster,dev]'
	@touch $@

.venv/bench-installed: .venv/dev-installed
	$(INSTALL) --editable '.[bench]'
	$(UV) venv --quiet --clear .venv/nirs4all
	$(UV) pip install --quiet --python .venv/nirs4all/bin/python nirs4all==1.4.10
	@touch $@
