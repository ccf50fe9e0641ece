PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
PACKAGES := artifacts data optimize programs runtime signatures

.PHONY: demo test lint install-check

demo: $(VENV)/.installed-to-run
	$(BIN)/python examples/demo.py $(TASKS)

test: $(VENV)/.installed
	$(BIN)/pytest

# The folders form one package only once installed, so mypy and the import check read a copy laid out that way.
lint: $(VENV)/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/source && mkdir -p build/source
	cp -R rewright build/source/ && cp -R $(PACKAGES) build/source/rewright/
	cd build/source && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../mypy rewright ../../examples
	cd build/source && ../../$(BIN)/lint-imports --config ../../pyproject.toml --no-cache

install-check: $(VENV)/.installed
	PYTHON=$(abspath $(BIN)/python) bash .ci/install-check

$(VENV)/.installed-to-run: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

$(VENV)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[test,lint]'
	touch $@
