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
        planners-are-pure:
          list-mode: strict
          files: ["**/internal/*/plan/**", "**/internal/delivery/*/plan/**", "**/internal/policy/rollout/**", "**/internal/policy/brake/*.go", "!$test"]
          allow:
            - $gostd
            - al.essio.dev/pkg/shellescape
            - drover/internal/policy/brake$
            - drover/internal/lib/cron
            - drover/internal/delivery/manifest
            - drover/internal/lib/problem
            - drover/internal/lib/pyjson
            - drover/internal/lib/pyregex
            - drover/internal/policy/rollout
            - drover/internal/lib/version
            - k8s.io/utils/ptr
        planners-do-no-io:
          list-mode: lax
          files: ["**/internal/*/plan/**", "**/internal/delivery/*/plan/**", "**/internal/policy/rollout/**", "**/internal/policy/brake/*.go", "!$test"]
          deny:
            - {pkg: database, desc: a planner works on a snapshot}
            - {pkg: log, desc: a planner returns its reasons}
            - {pkg: net, desc: a planner works on a snapshot}
            - {pkg: os, desc: a planner works on a snapshot}
            - {pkg: syscall, desc: a planner works on a snapshot}
        upgrade-stands-alone:
          list-mode: lax
          files: ["**/internal/upgrade/**", "!$test"]
          deny:
            - {pkg: drover/internal/delivery, desc: jobs do not import each other}
            - {pkg: drover/internal/labels, desc: jobs do not import each other}
        delivery-stands-alone:
          list-mode: lax
          files: ["**/internal/delivery/**", "!$test"]
          deny:
            - {pkg: drover/internal/labels, desc: jobs do not import each other}
            - {pkg: drover/internal/upgrade, desc: jobs do not import each other}
        labels-stands-alone:
          list-mode: lax
          files: ["**/internal/labels/**", "!$test"]
          deny:
            - {pkg: drover/internal/delivery, desc: jobs do not import each other}
            - {pkg: drover/internal/upgrade, desc: jobs do not import each other}
        only-cmd-imports-cli:
          list-mode: lax
          files: ["$all", "!**/cmd/**", "!**/internal/app/cli/**", "!$test"]
          deny:
            - {pkg: drover/internal/cli, desc: imports point down}
        formats-are-leaves:
          list-mode: lax
          files:
            - "**/internal/lib/cron/**"
            - "**/internal/lib/pyjson/**"
            - "**/internal/lib/pyregex/**"
            - "**/internal/lib/version/**"
            - "**/internal/lib/yaml11/**"
            - "!$test"
          allow: [drover/internal/problem]
          deny:
            - {pkg: drover/, desc: a format imports only internal/lib/problem from the project}
        outside-systems-know-no-job:
          list-mode: lax
          files:
            - "**/internal/data/appinterface/**"
            - "**/internal/data/clusterfile/**"
            - "**/internal/data/datarepo/**"
            - "**/internal/policy/desired/**"
            - "**/internal/client/gitrepo/**"
            - "**/internal/client/kube/**"
            - "**/internal/client/ocm/**"
            - "**/internal/client/prometheus/**"
            - "**/internal/client/registry/**"
            - "**/internal/data/secret/**"
            - "**/internal/runtime/state/**"
            - "!$test"
          deny:
            - {pkg: drover/internal/delivery, desc: imports point down}
            - {pkg: drover/internal/labels, desc: imports point down}
            - {pkg: drover/internal/upgrade, desc: imports point down}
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
