version: "2"
run:
  build-tags: [real, soak]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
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
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
