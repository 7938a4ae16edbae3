# Each target installs what it needs and the machine lacks.
.PHONY: build demo test bench dist conformance

build:
	scripts/setup build
	cargo build --release --locked

demo: build
	target/release/scratchlint compare corpus/programs/demo.ll

test:
	scripts/setup test
	cargo test --locked
	cargo test --locked --no-default-features --test without_llvm --target-dir target/without-llvm

bench: build
	scripts/setup bench
	bench/run

dist: build
	scripts/setup dist
	scripts/dist

conformance:
	scripts/conformance
