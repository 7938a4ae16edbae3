# .github/workflows/scratch.yml. It expects the wheel that `make wheel` wrote in third_party/.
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
      - uses: actions/checkout@v7
      - run: pipx install third_party/scratchlint-*.whl
      # Replace with your own build, and whatever installs its compiler.
      - run: cmake -B build && cmake --build build
      - name: Gate
        run: scratchlint gate build/libkernels.a --against kernels.baseline --format github
      - name: Lint
        if: ${{ !cancelled() }}
        run: scratchlint lint build/libkernels.a --format github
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
