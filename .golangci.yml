version: "2"

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - nolintlint
    - revive
    - unconvert
    - wastedassign
  settings:
    # Imports run one way. Each rule lists the parts of this module that a folder may import.
    depguard:
      rules:
        internal:
          files: ["${base-path}/internal/**"]
          list-mode: lax
          deny: &module [{ pkg: splitql-proxy/, desc: see docs/architecture.md }]
          allow: [splitql-proxy/internal/]
        catalog:
          files: ["${base-path}/catalog/**"]
          list-mode: lax
          deny: *module
          allow: [splitql-proxy/internal/, splitql-proxy/catalog]
        planner: # It does no I/O, so it has only the catalog's plain types.
          files: ["${base-path}/planner/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: splitql-proxy/, desc: see docs/architecture.md }, { pkg: splitql-proxy/internal/duck, desc: the planner does no I/O }]
          allow: [splitql-proxy/internal/, splitql-proxy/catalog$, splitql-proxy/planner]
        executor:
          files: ["${base-path}/executor/**"]
          list-mode: lax
          deny: *module
          allow: [splitql-proxy/internal/, splitql-proxy/catalog, splitql-proxy/planner, splitql-proxy/executor]
        proxy:
          files: ["${base-path}/proxy/**"]
          list-mode: lax
          deny: *module
          allow: [splitql-proxy/internal/, splitql-proxy/catalog, splitql-proxy/planner, splitql-proxy/executor, splitql-proxy/proxy]
    nolintlint:
      allow-unused: true # Some are needed on other systems only.
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: error-return
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: unreachable-code

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  timeout: 15m
