# This workflow has never been run.
name: test
on: [push, pull_request]
permissions:
  contents: read
jobs:
  linux:
    runs-on: ubuntu-latest
    container: python:3.11-bookworm  # Debian has Chromium as a package
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run
      - run: pip install uv && .ci/resolve
  laptops:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python run.py doctor
      - run: python run.py demo
      - run: python run.py python -m playwright install chromium
      - run: python run.py test
        env:
          CI: ""  # tests that need X11 skip
