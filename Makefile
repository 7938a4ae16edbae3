# Each target installs what it needs and the machine lacks.
.PHONY: build demo quick test bench wheel dist conformance

build:
	scripts/setup build
	cargo build --release --locked

demo: build
	target/release/scratchlint compare corpus/programs/demo.ll

# What most changes need, with no browser and no download.
quick:
	scripts/setup quick
	cargo test --locked --workspace --lib --test gate --test lint --test inputs --test library

# The build without LLVM comes first, since both write target/debug/scratchlint.
# With --workspace, every build chooses the same features of the dependencies, and so shares them.
test:
	scripts/setup test
	cargo test --locked --workspace --no-default-features --test without_llvm
	cargo test --locked --workspace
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
