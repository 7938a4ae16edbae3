name: ci
on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 3 * * 1"
permissions:
  contents: read
jobs:
  run:
    name: ${{ matrix.job }}
    runs-on: ubuntu-latest
    # The scripts install LLVM from Debian's packages.
    container: debian:12
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        # Every compiler is installed and run once a week.
        job: ${{ fromJSON(github.event_name == 'schedule' && '["conformance"]' || '["tests", "wheel"]') }}
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates curl git make python3
      - uses: actions/checkout@v7
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: dtolnay/rust-toolchain@stable
        with:
          components: clippy, rustfmt
      - uses: mamba-org/setup-micromamba@v2
        if: matrix.job != 'tests'
        with:
          init-shell: none
      - run: .ci/run
        if: matrix.job == 'tests'
      - run: scripts/check-workflows && make wheel
        if: matrix.job == 'wheel'
      - uses: actions/upload-artifact@v6
        if: matrix.job == 'wheel'
        with:
          name: wheel
          path: dist/*.whl
      - run: make conformance
        if: matrix.job == 'conformance'
