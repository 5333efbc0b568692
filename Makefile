# Every target installs what it lacks, on Debian or Ubuntu, and says what it installs.

BINARY := target/release/centroidd

.PHONY: build demo test test-clients lint check-kernels bench setup

build: setup
	cargo build --release --locked

demo: build
	$(BINARY) demo

test: setup
	cargo test --locked

test-clients: setup
	cargo build --locked
	tests/clients/run.sh

lint: setup
	.ci/lint

check-kernels:
	kernels/check.sh

bench: build
	bench/run.sh $(BINARY)

setup:
	@cross/setup.sh
