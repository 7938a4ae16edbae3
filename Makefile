# Each target installs what it needs and the machine lacks.
.PHONY: build demo test bench wheel dist conformance

build:
	scripts/setup build
	cargo build --release --locked

demo: build
	target/release/scratchlint compare corpus/programs/demo.ll

# The build without LLVM comes first, since both write target/debug/scratchlint.
test:
	scripts/setup test
	cargo test --locked --no-default-features --test without_llvm
	cargo test --locked
	scripts/test-python

bench: build
	scripts/setup bench
	bench/run

wheel:
	scripts/wheel

dist:
	scripts/dist

conformance:
	scripts/conformance
