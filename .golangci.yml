version: "2"

run:
  tests: true

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - forbidigo
    - gocognit
    - gocritic
    - misspell
    - nilerr
    - revive
    - unconvert
    - unparam
  settings:
    gocognit:
      min-complexity: 25
    errcheck:
      # A command can do nothing useful about a failed write to its own output.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker)$
          msg: a planner is given the time
    revive:
      rules:
        - name: blank-imports
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,*testing.B,testing.TB"}]
        - name: context-keys-type
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: errorf
        - name: exported
          arguments: [disableStutteringCheck]
        - name: indent-error-flow
        - name: package-comments
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-naming
    depguard:
      rules:
        # Imports point down the folders of internal, and only app and tests import sim.
        app:
          list-mode: lax
          files: ["$all", "!**/cmd/**", "!**/internal/app/cli/**", "!$test"]
          deny:
            - {pkg: drover/internal/app/cli, desc: only the main package imports the command line}
        only-cli-parses-flags:
          list-mode: lax
          files: ["**/internal/app/**", "!**/internal/app/cli/**", "!**/internal/app/compat/**"]
          deny:
            - {pkg: github.com/spf13, desc: a service calls these packages too}
        upgrade:
          list-mode: lax
          files: ["**/internal/upgrade/**", "!$test"]
          allow: [drover/internal/upgrade, drover/internal/policy, drover/internal/data, drover/internal/runtime, drover/internal/client, drover/internal/lib]
          deny: [{pkg: drover/, desc: "imports point down, and jobs do not import each other"}]
        delivery:
          list-mode: lax
          files: ["**/internal/delivery/**", "!$test"]
          allow: [drover/internal/delivery, drover/internal/policy, drover/internal/data, drover/internal/runtime, drover/internal/client, drover/internal/lib]
          deny: [{pkg: drover/, desc: "imports point down, and jobs do not import each other"}]
        labels:
          list-mode: lax
          files: ["**/internal/labels/**", "!$test"]
          allow: [drover/internal/labels, drover/internal/policy, drover/internal/data, drover/internal/runtime, drover/internal/client, drover/internal/lib]
          deny: [{pkg: drover/, desc: "imports point down, and jobs do not import each other"}]
        announce:
          list-mode: lax
          files: ["**/internal/announce/**", "!$test"]
          allow: [drover/internal/announce, drover/internal/policy, drover/internal/data, drover/internal/runtime, drover/internal/client, drover/internal/lib]
          deny: [{pkg: drover/, desc: "imports point down, and jobs do not import each other"}]
        policy:
          list-mode: lax
          files: ["**/internal/policy/**", "!$test"]
          allow: [drover/internal/policy, drover/internal/data, drover/internal/runtime, drover/internal/client, drover/internal/lib]
          deny: [{pkg: drover/, desc: "imports point down"}]
        data:
          list-mode: lax
          files: ["**/internal/data/**", "!$test"]
          allow: [drover/internal/data, drover/internal/runtime, drover/internal/client, drover/internal/lib]
          deny: [{pkg: drover/, desc: "imports point down"}]
        runtime:
          list-mode: lax
          files: ["**/internal/runtime/**", "!$test"]
          allow: [drover/internal/runtime, drover/internal/client, drover/internal/lib]
          deny: [{pkg: drover/, desc: "imports point down"}]
        client:
          list-mode: lax
          files: ["**/internal/client/**", "!$test"]
          allow: [drover/internal/client, drover/internal/lib]
          deny: [{pkg: drover/, desc: "imports point down"}]
        lib:
          list-mode: lax
          files: ["**/internal/lib/**", "!$test"]
          allow: [drover/internal/lib]
          deny: [{pkg: drover/, desc: "imports point down"}]
        sim:
          list-mode: lax
          files: ["**/internal/sim/*sim/**", "!$test"]
          deny:
            - {pkg: drover/internal/client, desc: a simulator shares no code with the client}
            - {pkg: drover/internal/upgrade, desc: a simulator shares no code with the providers}
        only-providers-know-clients:
          list-mode: lax
          files: ["**/internal/upgrade/**", "!**/internal/upgrade/provider/*/**", "!$test"]
          deny:
            - {pkg: drover/internal/client/ocm, desc: a pass asks its providers}
            - {pkg: drover/internal/client/kube, desc: a pass asks its providers}
            - {pkg: drover/internal/upgrade/provider/, desc: a pass knows no one provider}
        planners-are-pure:
          list-mode: strict
          files: ["**/internal/*/plan/**", "**/internal/delivery/*/plan/**", "**/internal/policy/rollout/**", "**/internal/policy/brake/*.go", "**/internal/runtime/order/**", "**/internal/upgrade/route/**", "!$test"]
          allow:
            - $gostd
            - al.essio.dev/pkg/shellescape
            - drover/internal/delivery/manifest
            - drover/internal/lib
            - drover/internal/policy/brake$
            - drover/internal/policy/rollout
            - drover/internal/runtime/order
            - drover/internal/upgrade/route
            - k8s.io/utils/ptr
        planners-do-no-io:
          list-mode: lax
          files: ["**/internal/*/plan/**", "**/internal/delivery/*/plan/**", "**/internal/policy/rollout/**", "**/internal/policy/brake/*.go", "**/internal/runtime/order/**", "**/internal/upgrade/route/**", "!$test"]
          deny:
            - {pkg: database, desc: a planner works on a snapshot}
            - {pkg: log, desc: a planner returns its reasons}
            - {pkg: net, desc: a planner works on a snapshot}
            - {pkg: os, desc: a planner works on a snapshot}
            - {pkg: syscall, desc: a planner works on a snapshot}
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: internal/(delivery/)?[^/]+/plan/
      - linters: [forbidigo]
        path: _test\.go$

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [drover]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
