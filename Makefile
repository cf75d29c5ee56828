PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
# Without cached bytecode, every process spends seconds compiling the libraries.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint wheel soak bench defaults verdicts torch test-more

$(BIN)/uv:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv

$(VENV)/.with-%: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable '.$(if $(filter-out nothing,$*),[$*])'
	touch $@

demo: $(VENV)/.with-nothing
	$(BIN)/prexp -m dataset=digits classifier=knn classifier.k=1,3,5,8,10,12,15,20,50,100
	$(BIN)/prexp -m experiment=cost_sweep
	@echo "Next: . $(VENV)/bin/activate && prexp ui"

test: $(VENV)/.with-dev
	$(BIN)/python -m pytest -q -n auto --dist worksteal -m "not slow"

# The second run starts its workers as macOS and Windows do.
test-more: $(VENV)/.with-dev
	$(BIN)/python -m pytest -q -n auto --dist worksteal -m slow
	PREXP_NO_FORK=1 $(BIN)/python -m pytest -q -n auto --dist worksteal -m starts_workers

lint: $(VENV)/.with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check --quiet .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The built wheel, in an environment and a folder of its own.
wheel: | $(BIN)/uv
	set -e; away=$$(mktemp -d); trap 'rm -rf "$$away"' EXIT; \
	$(BIN)/uv build --quiet --wheel --python $(BIN)/python --out-dir "$$away"; cd "$$away"; \
	$(BIN)/uv venv --quiet --python $(BIN)/python env; \
	$(BIN)/uv pip install --quiet --python env/bin/python prexp-*.whl; \
	env/bin/prexp -m experiment=knn_sweep; env/bin/prexp init; env/bin/prexp experiment=my_study; \
	test -s outputs/mlflow.db

soak: $(VENV)/.with-dev
	PREXP_KILLED_SWEEPS=30 $(BIN)/python -m pytest -q -n auto -k killed_and_resumed

bench: $(VENV)/.with-bench
	$(BIN)/python benchmarks/run.py $(ROWS)

defaults: $(VENV)/.with-dev
	$(BIN)/python benchmarks/defaults.py $(ROWS)

verdicts: $(VENV)/.with-dev
	$(BIN)/python benchmarks/verdicts.py

# For the tests of networks, which skip without it. transformers does not depend on torch, so it brings no other.
torch: $(VENV)/.with-dev
	$(BIN)/python -m pip install --quiet --disable-pip-version-check torch==2.13.0 skorch
	$(BIN)/uv pip install --quiet --python $(BIN)/python 'transformers>=5.27,<6' 'huggingface-hub>=2.9'
