name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  make:
    name: make ${{ matrix.target }}
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        target: [test, repro, gate]
    defaults:
      run:
        shell: bash  # Named, so that a pipe fails with its first command.
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - name: Install
        run: make .venv/installed
        env:
          PIP_NO_CACHE_DIR: "1"  # PyTorch's wheels would fill the runner's disk twice.
      - name: Install LaTeX
        if: matrix.target == 'test'
        run: sudo apt-get update && sudo apt-get install -y --no-install-recommends texlive-latex-recommended
      - name: Run
        if: matrix.target != 'gate'
        run: make ${{ matrix.target }}
      - name: Run the gate, with its diff in the summary
        if: matrix.target == 'gate'
        run: make gate | tee -a "$GITHUB_STEP_SUMMARY"
