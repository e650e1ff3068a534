version: "2"

linters:
  default: standard
  enable:
    - bidichk
    - copyloopvar
    - dupl
    - durationcheck
    - errorlint
    - gocognit
    - gocritic
    - intrange
    - makezero
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
    - wastedassign
  settings:
    errcheck:
      # Printing to a terminal or a buffer: there is nowhere left to report a failure.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    gocritic:
      disabled-checks: [dupSubExpr] # it fires on the code that cgo generates
    gocognit:
      min-complexity: 40
    nolintlint:
      require-explanation: true
      require-specific: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  allow-parallel-runners: true

formatters:
  enable: [gofmt]
