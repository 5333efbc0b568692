# Every target installs what it lacks, on Debian or Ubuntu, and says what it installs.

BINARY := target/release/centroidd
# The package's architecture: arm64 or amd64.
ARCH := arm64

.PHONY: build demo test test-clients test-reliability test-setup test-fresh test-vm lint check-kernels fuzz soak deb setup
.PHONY: test-arm64 test-arm64-large test-arm64-units bench bench-accuracy bench-bridges bench-rig

build: setup
	cargo build --release --locked

demo: setup
	cargo build --release --locked --bin centroidd
	$(BINARY) demo

test: setup
	cargo test --locked --no-fail-fast

test-clients: setup
	cargo build --locked
	tests/clients/run.sh

test-reliability: setup
	cargo build --locked
	tests/soak/run.sh

test-setup: setup
	tests/setup.sh

test-fresh:
	cross/fresh-root.sh
	cross/fresh-root.sh libclang-cpp14

lint: setup
	.ci/lint

check-kernels:
	kernels/check.sh

fuzz: setup
	tests/fuzz/run.sh

soak: build
	@bash -c 'source cross/host.sh && need_python'
	tests/soak/soak.py $(BINARY)

bench: build
	bench/run.sh $(BINARY)

bench-bridges: build
	bench/bridges.sh $(BINARY)

bench-rig: build
	@bash -c 'source cross/host.sh && need_pip numpy imports numpy && "$$python_prefix/bin/python" bench/triangulate.py $(BINARY)'

bench-accuracy: build
	bench/accuracy.sh $(BINARY) $(NUCLEI)

deb:
	cross/package.sh $(ARCH)

test-arm64:
	systemd/check.sh
	tests/deploy.sh
	cross/test.sh
	SHORT=1 tests/vm/run.sh systemd

test-vm:
	tests/vm/run.sh

test-arm64-large:
	cross/test.sh --large

test-arm64-units:
	cross/test.sh --units

setup:
	@cross/setup.sh
