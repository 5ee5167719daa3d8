PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test lint model

demo: .venv/scan-ready  ## Set up, and scan the example mail. Exit code 1 means that phishing was found.
	@$(BIN)/lurelens scan examples/phishing-account.eml || test $$? -eq 1
	@echo
	@$(BIN)/lurelens scan examples || test $$? -eq 1

test: .venv/dev-ready
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 2 --dist loadfile

lint: .venv/dev-ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# make model CORPUS=folder [WITHOUT=source,source]
model: .venv/dev-ready
	$(BIN)/python tools/merge_lures.py $(CORPUS) build/lures.jsonl
	$(BIN)/lurelens train $(CORPUS)/train.parquet $(CORPUS)/validation.parquet --method phrases \
		--validation $(CORPUS)/modern-train.parquet --lures build/lures.jsonl --where 'source!=$(WITHOUT)' \
		--encoder sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2 --out build/bundled
	mv build/bundled/* src/lurelens/model/bundled/

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/scan-ready: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/dev-ready: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	touch $@ .venv/scan-ready
