PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: install demo test lint benchmarks wheel constraints

install: .venv/installed

demo: export UNDERFOOT_DATA_DIR ?= demo-data
demo: install
	$(BIN)/underfoot demo $(ARGS)

test: .venv/installed-test
	$(BIN)/pytest --numprocesses=2 --dist=loadfile $(ARGS)

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/installed-benchmark
	@$(BIN)/python -m benchmarks $(ARGS)

# Without build/, in which setuptools would keep files that have since been deleted.
wheel: | $(BIN)/python
	rm -rf build
	$(BIN)/python -m pip wheel --quiet --no-deps --wheel-dir dist .
	rm -rf build

# The secrets of docker/compose.yaml. They are made once, and never replaced.
SECRETS := POSTGRES_PASSWORD REDIS_PASSWORD UNDERFOOT_S3_ACCESS_KEY UNDERFOOT_S3_SECRET_KEY UNDERFOOT_SECRET_KEY
docker/.env:
	@umask 077; $(PYTHON) -c 'import secrets, sys; [print(f"{name}={secrets.token_hex(32)}") for name in sys.argv[1:]]' \
		$(SECRETS) UNDERFOOT_ADMIN_PASSWORD > $@.new
	@mv $@.new $@
	@echo "Made $@. Sign in as admin, with the UNDERFOOT_ADMIN_PASSWORD in it."

# Pins whatever is in .venv. Torch and its own packages are left to the machine, which decides between its builds.
constraints:
	$(BIN)/python -m pip freeze --exclude-editable | grep -Eiv '^(torch|triton|nvidia|cuda)|@' > constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: set PYTHON.")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing Underfoot into .venv"
	$(INSTALL) .
	@touch $@

# With one extra of pyproject.toml: test, lint, gpu, train or benchmark.
.venv/installed-%: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing Underfoot into .venv, with its $* extra"
	$(INSTALL) '.[$*]'
	@touch $@ .venv/installed
