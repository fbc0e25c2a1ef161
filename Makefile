PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test check model

demo: .venv/base
	$(BIN)/cupdisc demo --out demo --overwrite

test: .venv/dev check
	$(BIN)/pytest

check: .venv/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	$(BIN)/python -m compileall -q src
	touch $@

.venv/dev: .venv/base
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

# The bundled model. CUPDISC_DATA holds a folder with a manifest for each of SETS.
SETS = riga refuge-canon refuge-crops drishti
TERMS = For research and non-commercial use only. Trained on RIGA (Almazroa and others, 2018, with photos from the \
Messidor programme's partners; CC BY-NC 4.0), REFUGE (Orlando and others, 2020; research and education only) and \
DRISHTI-GS (Sivaswamy and others, 2014; free with citation). The encoder started from ImageNet weights.

model: .venv/dev
	$(BIN)/cupdisc train $(SETS:%="$(CUPDISC_DATA)"/%/manifest.csv) --init imagenet --epochs 120 --seed 0 \
		--terms "$(TERMS)" --out build/bundled.cupdisc --overwrite
	cp build/bundled.cupdisc src/cupdisc/data/
