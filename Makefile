PYTHON ?= python3
BIN := .venv/bin
MODEL := en_core_web_sm
# The tests start Python many times, and import a small part of the tools. So that part is compiled once, when it is used.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-oldest lint resolve

run: .venv/.product
	$(BIN)/python -m curriculum.run $(or $(ARGS),+experiment=first_run)

test: .venv/.tools
	$(MAKE) -j3 lint resolve .venv/.model
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist worksteal $(ARGS)

# Each requirement at the lowest version that pyproject.toml allows. It downloads gigabytes, so CI leaves it out.
# torch is pinned first, or the newest sympy would push it up.
OLDEST := .venv/oldest
test-oldest: .venv/.model
	$(BIN)/uv venv --allow-existing --seed --python $(BIN)/python $(OLDEST)
	grep -ow 'torch>=[0-9.]*' pyproject.toml | tr '>' '=' \
	| $(BIN)/uv pip compile -q --python $(OLDEST) --resolution lowest-direct --extra dask - pyproject.toml >$(OLDEST)/pins
	$(BIN)/uv pip install --python $(OLDEST) -c $(OLDEST)/pins -e '.[testing]'
	cp -R $(BIN)/../lib/python*/site-packages/$(MODEL)* $(OLDEST)/lib/python*/site-packages
	$(OLDEST)/bin/python -m pytest -n auto --maxprocesses 4 --dist worksteal --ignore tests/models/test_gpu_kernel.py $(ARGS)

lint: .venv/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --num-workers 2 -p curriculum -p benchmarks -p experiments -p examples
	$(BIN)/lint-imports

# A CPU-only build of torch hides what PyPI's own wheels require, so the requirements are resolved against those.
# The last line checks that no extra rules out the oldest torch that pyproject.toml allows.
RESOLVE := $(BIN)/uv pip compile --quiet --system-certs --python-version 3.11 --extra dev pyproject.toml
resolve: .venv/.tools
	for platform in x86_64-manylinux_2_28 aarch64-apple-darwin x86_64-pc-windows-msvc; do \
	    MACOSX_DEPLOYMENT_TARGET=14.0 $(RESOLVE) -c constraints.txt --python-platform $$platform >/dev/null || exit 1; \
	done
	grep -ow 'torch>=[0-9.]*' pyproject.toml | tr '>' '=' | $(RESOLVE) -c - --python-platform x86_64-manylinux_2_28 >/dev/null

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.product: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -c constraints.txt -e .
	touch $@

# uv installs the tools three times as fast. torch comes first from pip, whose own settings may choose a build of it.
.venv/.tools: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --no-compile --no-deps -c constraints.txt torch uv
	$(BIN)/uv pip install --system-certs --python $(BIN)/python -c constraints.txt -e '.[dev]'
	touch $@ .venv/.product

# spaCy's English pipeline is not on PyPI. conda-forge has it, and so has spaCy's own downloader.
.venv/.model: | .venv/.tools
	$(BIN)/python -c 'import $(MODEL)' 2>/dev/null \
	|| { micromamba create -qy -p $(CURDIR)/.venv/model -c conda-forge --no-deps spacy-model-$(MODEL) \
	     && find .venv/model -type d -name '$(MODEL)*' -prune \
	        -exec cp -R {} "$$($(BIN)/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')" ';' \
	     && rm -r .venv/model; } \
	|| $(BIN)/python -m spacy download $(MODEL)
	$(BIN)/python -c 'import $(MODEL)'
	touch $@
