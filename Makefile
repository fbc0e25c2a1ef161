PYTHON ?= python$(shell cat .python-version)
BIN = .venv/bin

.PHONY: demo test check model

demo: .venv/base
	$(BIN)/cupdisc demo --out demo --overwrite

test: .venv/dev check
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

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

# The bundled model. CUPDISC_DATA holds a folder with a manifest for each of GRADED, and a photos.csv for UNGRADED.
# `make without-drishti` is a shorter run that leaves one data set out everywhere.
GRADED = riga refuge-canon refuge-crops drishti palm idrid
UNGRADED = odir grape acrima gamma idrid-fovea
TERMS = For research and non-commercial use only. Trained on the outlines of RIGA (Almazroa and others, 2018, with \
photos from the Messidor programme's partners; CC BY-NC 4.0), REFUGE (Orlando and others, 2020; research and education \
only), DRISHTI-GS (Sivaswamy and others, 2014; free with citation), PALM (Fang and others, 2024; research) and IDRiD \
(Porwal and others, 2018; CC BY 4.0). Also trained, with model-labelled outlines, on photos, sides and foveas of \
ODIR-5K (Peking University and Shanggong Medical Technology, 2019; no licence was found), GRAPE (Huang and others, \
2023; CC BY 4.0), ACRIMA (Diaz-Pinto and others, 2019; research), GAMMA (Wu and others, 2023; research) and IDRiD. \
The encoders started from ImageNet weights.

train = $(BIN)/cupdisc train $(foreach set,$(filter-out $(1),$(GRADED)),"$(CUPDISC_DATA)/$(set)/manifest.csv") \
	$(foreach set,$(filter-out $(1),$(UNGRADED)),--adapt-to "$(CUPDISC_DATA)/$(set)/photos.csv") \
	--init imagenet --seed 0 --terms "$(TERMS)" --overwrite

model: .venv/dev
	$(call train,) --epochs 140 --out build/bundled.cupdisc
	cp build/bundled.cupdisc src/cupdisc/data/

without-%: .venv/dev
	$(call train,$*%) --epochs 20 --out build/$@.cupdisc
