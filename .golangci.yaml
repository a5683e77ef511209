version: "2"

run:
  build-tags: [chaos]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocognit
    - gocritic
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - sloglint
    - sqlclosecheck
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    gocognit:
      min-complexity: 25
    gocritic:
      disabled-checks: [appendAssign]
    misspell:
      locale: UK
      mode: restricted
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        gate-needs-only-the-standard-library:
          list-mode: strict
          files: ["**/gate/*.go", "**/internal/problem/*.go", "**/internal/wire/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/usher/usher/internal/problem
            - github.com/usher/usher/internal/wire
        rules-sit-above-engines-and-below-http:
          files: ["**/queue/*.go", "**/internal/store/*.go", "**/scheduler/*.go", "!$test"]
          deny:
            - pkg: github.com/gin-gonic
            - pkg: github.com/redis
            - pkg: gorm.io
            - pkg: github.com/usher/usher/api
            - pkg: github.com/usher/usher/storage
        only-checkout-knows-both-booking-and-the-queue:
          files: ["**/internal/shop/*.go", "**/internal/shop/booking/*.go", "**/internal/shop/catalog/*.go", "**/storage/**", "!$test"]
          deny:
            - pkg: github.com/usher/usher/queue
        the-queue-knows-no-shop:
          files: ["**/api/*.go", "**/queue/*.go", "**/scheduler/*.go", "**/storage/**", "!$test"]
          deny:
            - pkg: github.com/usher/usher/internal/shop

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/usher/usher]
