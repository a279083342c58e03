# Every target installs what it needs, inside the checkout.

PYTHON ?= python3
BIN := .venv/bin
PIP_INSTALL := -m pip install --quiet --constraint constraints.txt
FORGE := scripts/forge
# Without bytecode, each process that a test starts compiles anew.
PYTEST := PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --quiet --numprocesses 2 --dist worksteal

.PHONY: demo test test-contracts test-python campaigns lint slither coverage mutants proofs gas format \
	fuzz fuzz-contracts fuzz-python bindings reference bench \
	bench-index bench-keeper bench-luck bench-site check-wheel pins

demo: .venv/.core ## Go from exam to payout on an in-process chain (needs only Python)
	$(BIN)/vettorix demo

# Side by side, since solc.js leaves a core idle for as long as it compiles.
test: .venv/.dev node_modules/.installed ## Run the Solidity and Python tests (needs Python and Node)
	$(MAKE) --no-print-directory --jobs 2 --keep-going test-contracts test-python

# Forge checks gas against the snapshots that exist, and says nothing of one that is missing.
SNAPSHOTS := $(foreach name,stock usdg desk-stock desk-usdg,solidity/snapshots/gas-$(name)-first.json) \
	solidity/snapshots/gas-forward.json

test-contracts: node_modules/.installed $(SNAPSHOTS)
	scripts/forge-test

# pytest exits with 5 if it ran no test.
test-python: .venv/.dev node_modules/.installed
	$(PYTEST) -m 'not campaign' -p tests.support.order

campaigns: .venv/.dev node_modules/.installed ## Run the long tests: whole journeys, kills, state machines
	$(PYTEST) -m campaign

lint: .venv/.dev node_modules/.installed ## Check style, types and layers
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(FORGE) fmt --check solidity
	$(BIN)/python -m scripts.proofs.open_book
	$(FORGE) lint --deny notes solidity

slither: .venv-slither/.installed node_modules/.installed ## Analyse the contracts
	scripts/slither

coverage: node_modules/.installed ## Fail unless tests reach every line and branch of solidity/src
	scripts/forge-coverage

mutants: .venv/.dev node_modules/.installed ## Plant bugs in the contracts, and see each one caught
	$(BIN)/python -m scripts.mutants $(ONLY)

proofs: .venv/.core .venv-halmos/.installed node_modules/.installed ## Prove properties of the contracts
	.venv-halmos/bin/python -m scripts.proofs.check_integers
	$(BIN)/python -m scripts.proofs $(ONLY)

gas: .venv/.dev node_modules/.installed ## Rewrite the gas snapshots
	UPDATE_GAS=1 $(BIN)/pytest --quiet tests/parity/examiner/test_exams.py tests/parity/forward/test_gas.py
	$(FORGE) test --match-path '*/Gas.t.sol' --gas-snapshot-check=false --gas-snapshot-emit=true

format: .venv/.dev node_modules/.installed ## Lay the code out
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	$(FORGE) fmt solidity

fuzz: ## Run the same properties, far longer and on new seeds
	$(MAKE) --no-print-directory --keep-going fuzz-contracts fuzz-python

fuzz-contracts:
	FOUNDRY_PROFILE=deep FOUNDRY_FUZZ_SEED=$(shell date +%s) $(MAKE) --no-print-directory test-contracts

fuzz-python:
	HYPOTHESIS_PROFILE=deep $(MAKE) --no-print-directory --keep-going test-python campaigns

bindings: .venv/.dev node_modules/.installed ## Regenerate the Python bindings of the contracts
	$(BIN)/python -m scripts.generate_bindings

reference: .venv/.dev ## Regenerate the manual's references of the API and the commands
	$(BIN)/python -m scripts.generate_reference

# One that misses its target must not keep the others from running.
bench: .venv-bench/.installed ## Measure speed beside other backtesters; ROUNDS=PATH for real prices
	failed=0; for name in replay search search_command strategy; do \
		.venv-bench/bin/python -m benchmarks.$$name $(if $(ROUNDS),--rounds $(ROUNDS)) || failed=1; \
	done; .venv-bench/bin/python -m benchmarks.odds && exit $$failed

bench-keeper: .venv/.core node_modules/.installed ## Measure a keeper among many old exams
	$(BIN)/python -m benchmarks.keeper

bench-luck: .venv/.dev ## Try to beat the forward exam with no edge, and fail if that pays
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.luck

bench-site: .venv/.dev ## Measure the site under 50 clients, and practice while exams are relayed
	$(BIN)/python -m benchmarks.site

bench-index: .venv/.core ## Measure the scoreboard's index: logs a second, and memory
	$(BIN)/python -m benchmarks.index

check-wheel: ## Install elsewhere, as a wheel and from git, and run the demo
	PYTHON=$(PYTHON) scripts/check-wheel

pins: ## Refresh constraints.txt (needs uv)
	uv pip compile --quiet --upgrade --universal --python-version 3.11 --extra dev \
		--no-header --no-annotate pyproject.toml --output-file constraints.txt

.venv/.core: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python $(PIP_INSTALL) --editable .
	@touch $@

.venv/.dev: .venv/.core
	$(BIN)/python $(PIP_INSTALL) --editable '.[dev]'
	@touch $@

.venv-bench/.installed: pyproject.toml
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/python -m pip install --quiet --editable '.[bench]'
	@touch $@

.venv-slither/.installed:
	$(PYTHON) -m venv .venv-slither
	.venv-slither/bin/python -m pip install --quiet slither-analyzer==0.11.6
	@touch $@

# Its dependencies bring both solvers, z3 and yices.
.venv-halmos/.installed:
	$(PYTHON) -m venv .venv-halmos
	.venv-halmos/bin/python -m pip install --quiet halmos==0.3.3
	@touch $@

node_modules/.installed: package.json package-lock.json
	npm ci
	@# Only one file of each package is needed, and installing them would bring over 560 others.
	cd node_modules && tar -xzf "$$(npm pack --silent @chainlink/contracts@0.0.14)" \
		--strip-components=3 package/abi/v0.6/EACAggregatorProxy.json
	cd node_modules && tar -xzf "$$(npm pack --silent @uniswap/v3-periphery@1.4.4)" \
		--strip-components=4 \
		package/artifacts/contracts/NonfungiblePositionManager.sol/NonfungiblePositionManager.json
	@touch $@
