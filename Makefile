PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
ALL_TASKS := expand search analyze plan answer notes entities relations
PACKAGES := artifacts data optimize programs runtime signatures
RESEARCHER := .venv-researcher
CLIENTS := examples/clients

# The test environments compile only what gets imported. Were it not kept, each process would compile it again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo playground test test-set-up programs lint gate install-check artifacts baselines always

demo: $(VENV)/.installed-to-run
	$(BIN)/python examples/demo.py $(TASKS)

playground: $(VENV)/.installed-to-run
	$(BIN)/rewright serve

test: test-set-up
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadgroup
	$(RESEARCHER)/bin/pytest tests/integrations/test_gpt_researcher.py tests/integrations/test_litellm.py

test-set-up: $(VENV)/.installed $(RESEARCHER)/.installed programs

programs:
	bash tests/install-programs
	if command -v npm >/dev/null && [ ! -d $(CLIENTS)/node_modules ]; then npm ci --silent --prefix $(CLIENTS); fi

# The folders form one package only once installed, so mypy and the import check read a copy laid out that way.
lint: $(VENV)/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/source && mkdir -p build/source
	cp -R rewright build/source/ && cp -R $(PACKAGES) build/source/rewright/
	cd build/source && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../mypy rewright ../../examples
	cd build/source && ../../$(BIN)/lint-imports --config ../../pyproject.toml --no-cache

gate: $(VENV)/.installed
	PYTHON=$(BIN)/python bash .ci/gate

# How each shipped artifact is compiled. The sizes are what two cores manage in ten minutes.
RECIPE_expand := --optimizer labeled --demos 8 --sample 20
RECIPE_search := --optimizer bootstrap --demos 4 --sample 14
RECIPE_analyze := --optimizer bootstrap --demos 4 --sample 14
RECIPE_plan := --optimizer labeled --demos 1 --sample 3
RECIPE_answer := --optimizer bootstrap --demos 2 --sample 8
RECIPE_notes := --optimizer bootstrap --demos 1 --sample 5
RECIPE_entities := --optimizer bootstrap --demos 1 --sample 4
RECIPE_relations := --optimizer bootstrap --demos 1 --sample 4

artifacts: $(ALL_TASKS:%=artifacts/%.json)

artifacts/%.json: $(VENV)/.installed always
	$(BIN)/rewright compile $* --model local --from artifacts/written --out $@ $(RECIPE_$*)

baselines: $(VENV)/.installed
	PYTHON=$(BIN)/python bash .ci/gate --save
	for task in analyze:14 plan:3 answer:8 notes:5 entities:4 relations:4; do \
		$(BIN)/rewright evaluate $${task%:*} --sample $${task#*:} --slack 1 \
			--save-baseline artifacts/baselines/$${task%:*}.json || exit; \
	done

install-check: $(VENV)/.installed
	PYTHON=$(abspath $(BIN)/python) bash .ci/install-check

# GPT Researcher holds NumPy back, and brings LiteLLM, with which DSPy behaves otherwise.
$(RESEARCHER)/.libraries: constraints-researcher.txt
	$(PYTHON) -m venv $(RESEARCHER)
	$(RESEARCHER)/bin/pip install --quiet --no-compile --constraint constraints-researcher.txt \
		dspy gpt-researcher hypothesis pytest
	touch $@

# Only this step waits for the other environment: two builds of the project at once would share one egg-info folder.
$(RESEARCHER)/.installed: pyproject.toml $(RESEARCHER)/.libraries | $(VENV)/.installed
	$(RESEARCHER)/bin/pip install --quiet --no-compile --constraint constraints-researcher.txt \
		--editable '.[gpt-researcher]'
	touch $@

$(VENV)/.installed-to-run: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[serve]'
	touch $@

$(VENV)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable '.[test,lint]'
	touch $@
