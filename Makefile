PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo papers test lint model ai2tale

demo: .venv/scan-ready  ## Set up, and scan the example mail. Exit code 1 means that phishing was found.
	@$(BIN)/lurelens scan examples/phishing-account.eml || test $$? -eq 1
	@echo
	@$(BIN)/lurelens scan examples || test $$? -eq 1

papers: .venv/dev-ready  ## Train both papers' methods on the project's own mail, and scan the example mail with each.
	rm -rf build/papers
	$(BIN)/lurelens train samples/ten-shots.jsonl --method ai2tale --set form=guided --set written=true --out build/papers/selector
	$(BIN)/lurelens train samples/ten-shots.jsonl --method duallm --shots 10 --out build/papers/duallm
	$(BIN)/lurelens scan --model build/papers/selector examples || test $$? -eq 1
	$(BIN)/lurelens scan --model build/papers/duallm examples || test $$? -eq 1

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

# make ai2tale CORPUS=folder [WITHOUT=source,source]
ai2tale: .venv/dev-ready
	$(BIN)/lurelens train $(CORPUS)/train.parquet $(CORPUS)/validation.parquet --method ai2tale \
		--validation $(CORPUS)/modern-train.parquet --where 'source!=$(WITHOUT)' --set form=guided \
		--set word_vectors=sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2 \
		--set written=true --set folds=3 --set epochs=3 --set learning_rate=0.003 --out build/ai2tale
	mv build/ai2tale/* src/lurelens/model/ai2tale/

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/scan-ready: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/dev-ready: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	touch $@ .venv/scan-ready
