version: "2"

run:
  # Two checkouts on one machine may lint at once; the second waits instead of failing.
  allow-serial-runners: true
  build-tags: [pulumi, capture]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    errcheck:
      # A command that cannot print has nowhere to say so.
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    nolintlint:
      require-explanation: true
      require-specific: true

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - keeper.dev/keeper

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
