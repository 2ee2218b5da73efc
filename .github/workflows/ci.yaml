name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call: # release.yaml runs these jobs on a tag

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: ${{ github.ref_type == 'tag' && 180 || 90 }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      # With it on PATH, Kubernetes, Helm, ko and actionlint come from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v4
        with:
          path: ~/.cache/keeper
          key: tools-${{ runner.os }}-${{ hashFiles('tools/*/go.sum', 'internal/testenv/toolbox/toolbox.go') }}
      - run: sudo apt-get update && sudo apt-get install -y --no-install-recommends prometheus jq bubblewrap
      # A release has to pass the repeats too.
      - run: make lint verify ${{ github.ref_type == 'tag' && 'test-full' || 'test' }}

  packages:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the version comes from the tags
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: mamba-org/setup-micromamba@v2
      - run: make dist image
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist
