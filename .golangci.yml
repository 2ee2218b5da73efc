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
    - depguard
    - errorlint
    - forbidigo
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    # Imports point one way: cmd to internal to adapters to core. Tests may import anything.
    depguard:
      rules:
        core:
          files: ["**/core/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: keeper.dev/keeper/adapters, desc: core knows no tool}
            - {pkg: keeper.dev/keeper/internal, desc: core is below internal}
            - {pkg: k8s.io/client-go, desc: core does no I/O}
            - {pkg: sigs.k8s.io/controller-runtime, desc: core does no I/O}
            - {pkg: net, desc: core does no I/O}
            - {pkg: os, desc: core does no I/O}
        adapters:
          files: ["**/adapters/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: keeper.dev/keeper/internal, desc: an adapter is below internal}
        internal:
          files:
            - "**/internal/**"
            - "!$test"
            - "!**/test/**"
            - "!**/internal/testenv/**"
            # These are programs, and take the list of adapters as cmd/keeper does.
            - "!**/gen/*.go"
            - "!**/internal/dist/*.go"
            # These commands are about Helm itself; see the next rule.
            - "!**/internal/postrender/*.go"
            - "!**/adopt*.go"
          list-mode: lax
          deny:
            - {pkg: keeper.dev/keeper/adapters, desc: ask the adapters through the interfaces of core/app and core/cascade}
            - {pkg: github.com/fluxcd/helm-controller, desc: that is the Flux adapter's to know}
            - {pkg: github.com/fluxcd/kustomize-controller, desc: that is the Flux adapter's to know}
            - {pkg: helm.sh/helm, desc: that is the Helm adapter's to know}
        helm-commands:
          files: ["**/internal/postrender/*.go", "**/internal/**/adopt*.go", "!$test"]
          list-mode: lax
          allow: [keeper.dev/keeper/adapters/helm$, keeper.dev/keeper/adapters/helm/]
          deny:
            - {pkg: keeper.dev/keeper/adapters, desc: these commands may name only Helm's adapter}
    forbidigo:
      forbid:
        - {pattern: '^time\.(Now|Since|Until)$', msg: 'core reads no clock; use Snapshot.Now'}
    errcheck:
      # A command that cannot print has nowhere to say so.
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      - {path-except: ^core/, linters: [forbidigo]}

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
