# .github/workflows/scratch.yml. It expects scratchlint's source in third_party/scratchlint.
name: scratch
on:
  pull_request:
  push:
    branches: [main]
permissions:
  actions: read # The upload needs this in a private repository.
  contents: read
  security-events: write
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      # Compiled code is read without LLVM.
      - run: cargo install --locked --no-default-features --path third_party/scratchlint
      # Replace with your own build, and whatever installs its compiler.
      - run: cmake -B build && cmake --build build
      - name: Gate
        run: scratchlint gate build/libkernels.a --against kernels.baseline --format github
      - name: Reports
        if: ${{ !cancelled() }}
        run: |
          scratchlint gate build/libkernels.a --against kernels.baseline --format markdown >> "$GITHUB_STEP_SUMMARY" || [ $? = 1 ]
          scratchlint gate build/libkernels.a --against kernels.baseline --format sarif > scratch.sarif || [ $? = 1 ]
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() }}
        with:
          sarif_file: scratch.sarif
          # Give each upload of a job, and each job of a matrix, its own.
          category: scratchlint-gate
