PYTHON ?= python3
BIN := .venv/bin
KUBERAY := github.com/ray-project/kuberay/ray-operator@v1.8.0

.PHONY: install demo test bench shipped-model shipped-outline kafka tools lock

install: .venv/installed

.venv/installed: requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-deps --requirement requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	touch $@

demo: install
	$(BIN)/fissura demo

test: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m pytest

# ONLY=NAME runs one of the parts in benchmarks/__main__.py. Those on accuracy and on trends need
# the public data, and trends_peer and trends_speed Debian's libopenmpi3. interfaces and pages
# need Chromium.
bench: install kafka tools .venv-peers/installed
	$(BIN)/python -m benchmarks $(ONLY)

.venv-peers/installed: benchmarks/peers/requirements.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet --requirement $<
	touch $@

# Trains the photo model that ships, from the public data.
shipped-model: install
	$(BIN)/python -m benchmarks shipping

# And the outline model. It uses a GPU if there is one.
shipped-outline: install
	$(BIN)/python -m benchmarks shipping_outline

# The broker for the tests. Needs Java 17 and Maven.
kafka: .kafka/resolved

.kafka/resolved: infra/pom.xml
	rm -rf .kafka
	mvn --quiet --batch-mode --file infra/pom.xml dependency:copy-dependencies -DoutputDirectory="$(CURDIR)/.kafka"
	touch $@

# The S3 server for the tests, and what checks the files in infra/. Needs micromamba, Go and npm.
tools: .tools/installed

.tools/installed:
	micromamba create --quiet --yes --prefix "$(CURDIR)/.tools" --channel conda-forge seaweedfs docker-compose kubernetes-client
	npm install --silent --global --prefix .tools dockerfile-utils@0.16.3
	cd / && go mod download $(KUBERAY)
	install -D -m 644 -t .tools/kuberay "$$(go env GOMODCACHE)/$(KUBERAY)"/config/crd/bases/*.yaml
	touch $@

# After a change to the dependencies in pyproject.toml. Needs uv.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header --no-annotate pyproject.toml --output-file requirements.lock
