version: "2"
run:
  build-tags: [real, soak]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    # The package table of docs/design.md, with which a test compares this. Each rule keeps the floors below from
    # importing one floor. Tests may import anything.
    depguard:
      rules:
        tools:
          files: [$all, "!$test", &tools "!**/internal/{bench,manual,standin}/**"]
          list-mode: lax
          deny:
            - pkg: aiteam/internal/bench
            - pkg: aiteam/internal/manual
            - pkg: aiteam/internal/standin
        faces:
          files: [$all, "!$test", *tools, &main "!**/cmd/aiteam/*", &faces "!**/internal/{cli,tui,web}/**"]
          list-mode: lax
          deny:
            - pkg: aiteam/internal/cli
            - pkg: aiteam/internal/tui
            - pkg: aiteam/internal/web
        use-cases:
          files: [$all, "!$test", *tools, *main, *faces, &use-cases "!**/internal/{cycle,mirror,report,setup,snapshot,doctor,cron,demo,errand,design,ask,draft,compare,estimate,optimize,remote,project}/**"]
          list-mode: lax
          deny:
            - pkg: aiteam/internal/cycle
            - pkg: aiteam/internal/mirror
            - pkg: aiteam/internal/report
            - pkg: aiteam/internal/setup
            - pkg: aiteam/internal/snapshot
            - pkg: aiteam/internal/doctor
            - pkg: aiteam/internal/cron
            - pkg: aiteam/internal/demo
            - pkg: aiteam/internal/errand
            - pkg: aiteam/internal/design
            - pkg: aiteam/internal/ask
            - pkg: aiteam/internal/draft
            - pkg: aiteam/internal/compare
            - pkg: aiteam/internal/estimate
            - pkg: aiteam/internal/optimize
            - pkg: aiteam/internal/remote
            - pkg: aiteam/internal/project
        rules:
          files: [$all, "!$test", *tools, *main, *faces, *use-cases, &rules "!**/internal/{dispatch,duty,effect,state}/**"]
          list-mode: lax
          deny:
            - pkg: aiteam/internal/dispatch
            - pkg: aiteam/internal/duty
            - pkg: aiteam/internal/effect
            - pkg: aiteam/internal/state
        work:
          files: [$all, "!$test", *tools, *main, *faces, *use-cases, *rules, &work "!**/internal/{job,gate,guard,lens}/**"]
          list-mode: lax
          deny:
            - pkg: aiteam/internal/job
            - pkg: aiteam/internal/gate
            - pkg: aiteam/internal/guard
            - pkg: aiteam/internal/lens
        edges:
          files: [$all, "!$test", *tools, *main, *faces, *use-cases, *rules, *work, &edges "!**/internal/{agent,forge,repo,sandbox,notify}/**"]
          list-mode: lax
          deny:
            - pkg: aiteam/internal/agent
            - pkg: aiteam/internal/forge
            - pkg: aiteam/internal/repo
            - pkg: aiteam/internal/sandbox
            - pkg: aiteam/internal/notify
        no-row:
          files: [$all, "!$test", *tools, *main, *faces, *use-cases, *rules, *work, *edges, &ground "!**/internal/{board,inbox,notes,knowledge,ledger,config,home,secret,durable,text,clock,procenv}/**", "!**/{templates,examples}/*"]
          list-mode: strict
          allow: [nothing-until-the-package-has-a-row]
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
