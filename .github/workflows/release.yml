# Builds the packages for each platform, and tries them there. For a tag such as v1.2.3 it attaches
# them to a draft release. It publishes to no registry.
name: release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  package:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      RUSTUP_TOOLCHAIN: "1.95"
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: python scripts/package --all-platforms

      - name: Ask and answer with each package
        run: |
          python -m pip install --no-index dist/*.whl
          npm install --offline --prefix "$RUNNER_TEMP/npm" ./dist/*.tgz
          export HANDRAISE_HOME=$RUNNER_TEMP/inbox
          for command in handraise "$RUNNER_TEMP/npm/node_modules/.bin/handraise"; do
            id=$("$command" ask "Which database?" -o Postgres -o SQLite --no-wait)
            "$command" answer "$id" 2
            test "$("$command" wait "$id")" = SQLite
          done

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          if-no-files-found: error
          # Every job writes the library's tarball, and only one copy may go on.
          path: |
            dist/*.whl
            dist/handraise-${{ matrix.os != 'ubuntu-24.04' && '*-' || '' }}*.tgz

  draft:
    if: github.ref_type == 'tag'
    needs: package
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - name: Check that the tag names the packages' version
        run: ls "dist/handraise-${GITHUB_REF_NAME#v}.tgz"
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --verify-tag --generate-notes dist/*
        env:
          GH_TOKEN: ${{ github.token }}
