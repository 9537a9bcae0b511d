# The entry points. Each installs the Debian packages that it needs; CMake does the building.

JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
# Debian's own interpreter, which sees the python3-* packages.
PYTHON ?= /usr/bin/python3
PYTEST = $(PYTHON) -m pytest -rs -q --numprocesses 3 --dist loadfile
# Runs a command with etcd, Kubernetes, Helm, a registry, cosign and Kyverno's CLI on PATH.
WITH_PROGRAMS = PATH="$$(scripts/test-programs):$$PATH"
# The folder that holds the public suites.
SHARED_DIR = $${USHER_SUITES:-../shared/suites}/..

# No target names a file, though `build` is also a folder.
MAKEFLAGS += --always-make

build: configure
	cmake --build --preset release -j $(JOBS) --target usher

demo: build
	@scripts/install-packages demo
	@scripts/demo

# What a review costs beside a bare TLS server, OPA and Kyverno's CLI, and behind an API server.
bench: build-all
	@scripts/install-packages test
	$(PYTHON) benchmarks/growth.py
	$(PYTHON) $(SHARED_DIR)/repros/operations/growth.py
	$(PYTHON) benchmarks/apply_memory.py
	$(WITH_PROGRAMS) $(PYTHON) benchmarks/create_latency.py
	$(WITH_PROGRAMS) $(PYTHON) benchmarks/image_cost.py
	$(WITH_PROGRAMS) $(PYTHON) benchmarks/rego_cost.py
	$(PYTHON) benchmarks/many_policies.py
	$(WITH_PROGRAMS) $(PYTHON) benchmarks/review_cost.py $(ARGS)

# Ten minutes at 500 connections while policies change.
soak: build-all
	@scripts/install-packages test
	$(WITH_PROGRAMS) $(PYTHON) benchmarks/soak.py $(ARGS)

# Each libFuzzer target for ten minutes, under ASan and UBSan.
fuzz:
	@scripts/install-packages build sanitize test
	cmake --preset asan
	cmake --build --preset asan -j $(JOBS) --target fuzzers
	$(PYTHON) tests/fuzz/run.py --jobs $(JOBS) $(ARGS)

# `usher scan` and the background scan, at 2,000 and 20,000 Pods in a real API server.
bench-scan: build
	@scripts/install-packages test
	$(WITH_PROGRAMS) $(PYTHON) benchmarks/audit_scale.py $(ARGS)

install: build
	cmake --install build --prefix $(PREFIX) --strip

deb: build
	@scripts/install-packages deb
	cpack --config build/CPackConfig.cmake -B build

# build/release/: static binaries, the image, the chart and the rest. ARGS="--only arm64" just compiles one.
release:
	@scripts/install-packages release
	scripts/make-release --jobs $(JOBS) $(ARGS)

# The release's files in use, the CLI's tests on arm64, and a second build. ARGS="-k second_build" picks.
release-test:
	@scripts/install-packages test release-test
	$(MAKE) release ARGS=
	$(WITH_PROGRAMS) JOBS=$(JOBS) $(PYTHON) -m pytest -rs -v tests/e2e/release.py $(ARGS)

build-all: configure
	cmake --build --preset release -j $(JOBS)

configure:
	@scripts/install-packages build
	@test -f build/build.ninja || cmake --preset release

test: build-all
	@scripts/install-packages demo test deb
	ctest --test-dir build -j $(JOBS) --verbose
	$(WITH_PROGRAMS) $(PYTEST) tests

# The libraries' policies through usher and Kyverno's CLI or OPA, and through `apply` and a real API server.
differential: build
	@scripts/install-packages test
	$(WITH_PROGRAMS) nice $(PYTHON) tests/conformance/differential.py --least 50000 $(ARGS)
	$(WITH_PROGRAMS) nice $(PYTHON) tests/conformance/rego_differential.py --least 50000 $(filter --seed=%,$(ARGS))
	$(WITH_PROGRAMS) $(PYTHON) tests/conformance/api_server.py

# The library's policies converted: against their originals, on a real API server, and under Kyverno's CLI.
conversion: build
	@scripts/install-packages test
	nice $(PYTHON) tests/conformance/conversion.py perturbed --least 40000 $(ARGS)
	$(WITH_PROGRAMS) $(PYTHON) tests/conformance/conversion.py native --least 1000
	$(WITH_PROGRAMS) nice $(SHARED_DIR)/tools/convert-cases build/usher --least 86

# Kyverno's live suites: whole, and the sample that CI runs.
live live-sample: build
	@scripts/install-packages test
	$(WITH_PROGRAMS) $(PYTHON) tests/conformance/live.py $(if $(filter live-sample,$@),--every 10) $(ARGS)

# Three replicas under writes while they are killed: 20 times, or 4.
faults-short: KILLS = 4
faults faults-short: build
	@scripts/install-packages test
	$(WITH_PROGRAMS) USHER_KILLS=$(or $(KILLS),20) $(PYTHON) -m pytest -rs -s tests/e2e/faults.py
	$(if $(KILLS),,$(WITH_PROGRAMS) $(PYTEST) --dist load tests/e2e/slow_faults.py)

# The release in real Pods: Helm's install, an upgrade from the last release, a rollback and the uninstall.
pods: release
	@scripts/install-packages test node
	$(WITH_PROGRAMS) scripts/pods $(PYTHON) -m pytest -rs -s tests/e2e/pods.py

# Sixteen clients race for unique routes through three replicas, which are then killed: 200 rounds, or 20.
race race-short: build
	@scripts/install-packages test
	$(WITH_PROGRAMS) USHER_ROUNDS=$(if $(filter race,$@),200,20) $(PYTHON) -m pytest -rs -s tests/e2e/race.py

# The cost of a unique check from 100 to 10,000 Ingresses, beside the apiCall form.
bench-unique: build
	@scripts/install-packages test
	$(WITH_PROGRAMS) $(PYTHON) benchmarks/unique_cost.py $(ARGS)

# Two minutes with 1,000 generated objects, in which usher may write only its Leases.
quiet: build
	@scripts/install-packages test
	$(WITH_PROGRAMS) USHER_QUIET_OBJECTS=1000 USHER_QUIET_SECONDS=120 $(PYTHON) -m pytest -rs -s tests/e2e/quiet_test.py

# Rewrites the files that derive from schemas/shapes and deploy/chart.
manifests:
	scripts/make-crds
	scripts/make-schemas
	$(WITH_PROGRAMS) scripts/make-manifest >deploy/usher.yaml

lint:
	@scripts/install-packages build lint test
	scripts/lint --jobs $(JOBS)

# The tests under a sanitizer, but for those of packaging, which build a binary of their own.
asan tsan:
	@scripts/install-packages build sanitize demo test
	cmake --preset $@
	cmake --build --preset $@ -j $(JOBS)
	ctest --preset $@ -j $(JOBS)
	$(WITH_PROGRAMS) USHER_SANITIZED=1 USHER_BIN=$(CURDIR)/build/$@/usher $(PYTEST) \
		--ignore tests/e2e/packaging_test.py $(if $(filter tsan,$@),tests/cli tests/e2e,tests)

clean:
	rm -rf build
