defaultBaseImage: gcr.io/distroless/static:nonroot
builds:
- id: keeper
  main: ./cmd/keeper
  ldflags:
  - -s -w -X keeper.dev/keeper/internal/version.stamped={{.Env.VERSION}}
