version: "2"

linters:
  default: standard
  enable: [copyloopvar, depguard, errorlint, exhaustive, forbidigo, gocritic, intrange, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    staticcheck:
      checks: [all, -QF1001, -QF1003, -ST1000] # the first two are matters of taste; revive asks for package comments
    nolintlint:
      require-explanation: true
      require-specific: true
    forbidigo:
      analyze-types: true
      forbid:
        - { pattern: ^filepath\.(Abs|EvalSymlinks|Glob|Walk|WalkDir)$, msg: it touches the disk; use files.FS }
        - { pattern: ^doublestar\.FilepathGlob$, msg: it touches the disk; use files.FS }
    # The layers of docs/architecture.md, in order: text, compile, prove, author, host. A test may import any of them.
    depguard:
      rules:
        layer-text:
          files: ["**/internal/text/**", "!$test"]
          deny:
            - { pkg: github.com/cloakpipe-tools/cloakpipe/internal/compile, desc: a layer imports only the layers before it }
            - { pkg: github.com/cloakpipe-tools/cloakpipe/internal/prove, desc: a layer imports only the layers before it }
            - { pkg: github.com/cloakpipe-tools/cloakpipe/internal/author, desc: a layer imports only the layers before it }
            - { pkg: github.com/cloakpipe-tools/cloakpipe/internal/host, desc: a layer imports only the layers before it }
        layer-compile:
          files: ["**/internal/compile/**", "!$test"]
          deny:
            - { pkg: github.com/cloakpipe-tools/cloakpipe/internal/prove, desc: a layer imports only the layers before it }
            - { pkg: github.com/cloakpipe-tools/cloakpipe/internal/author, desc: a layer imports only the layers before it }
            - { pkg: github.com/cloakpipe-tools/cloakpipe/internal/host, desc: a layer imports only the layers before it }
        layer-prove:
          files: ["**/internal/prove/**", "!$test"]
          deny:
            - { pkg: github.com/cloakpipe-tools/cloakpipe/internal/author, desc: a layer imports only the layers before it }
            - { pkg: github.com/cloakpipe-tools/cloakpipe/internal/host, desc: a layer imports only the layers before it }
        layer-author:
          files: ["**/internal/author/**", "!$test"]
          deny:
            - { pkg: github.com/cloakpipe-tools/cloakpipe/internal/host, desc: a layer imports only the layers before it }
        only-host-reaches-outside:
          files: ["**/internal/text/**", "**/internal/compile/**", "**/internal/prove/**", "**/internal/author/**", "!$test"]
          list-mode: lax
          allow: [net/url, net/netip] # these only parse text
          deny:
            - { pkg: os, desc: only internal/host reaches outside; read files through files.FS }
            - { pkg: io/ioutil, desc: only internal/host reaches outside; read files through files.FS }
            - { pkg: syscall, desc: only internal/host reaches outside; read files through files.FS }
            - { pkg: net, desc: only internal/host reaches outside; read files through files.FS }
        admission-knows-no-protocol:
          files: ["**/gate/internal/admit/**"]
          deny:
            - { pkg: github.com/cloakpipe-tools/cloakpipe/internal/host/mcp, desc: admission knows neither MCP nor how a request arrives }
            - { pkg: github.com/cloakpipe-tools/cloakpipe/internal/host/upstream, desc: admission knows neither MCP nor how a request arrives }
            - { pkg: github.com/cloakpipe-tools/cloakpipe/gate/internal/proxy, desc: admission knows neither MCP nor how a request arrives }
            - { pkg: github.com/cloakpipe-tools/cloakpipe/gate/internal/transport, desc: admission knows neither MCP nor how a request arrives }
            - { pkg: net/http, desc: admission knows neither MCP nor how a request arrives }
        proxy-knows-no-transport-or-store:
          files: ["**/gate/internal/proxy/**"]
          deny:
            - { pkg: github.com/cloakpipe-tools/cloakpipe/gate/internal/transport, desc: a transport calls the proxy and not the reverse }
            - { pkg: github.com/cloakpipe-tools/cloakpipe/internal/host/store, desc: only admission uses the store }
        protocol-only-in-lsp:
          files: ["$all", "!**/lsp/*.go"]
          deny:
            - { pkg: go.lsp.dev, desc: only lsp/ knows the protocol }
        yaml-only-in-syntax:
          files: ["$all", "!**/internal/text/syntax/*.go"]
          deny:
            - { pkg: github.com/goccy/go-yaml, desc: only internal/text/syntax parses YAML }
            - { pkg: github.com/pelletier/go-toml, desc: only internal/text/syntax parses TOML }
        test-code-only-in-tests:
          files: ["$all", "!$test", "!**/internal/testkit/**"]
          deny:
            - { pkg: go.yaml.in/yaml, desc: the second parser is an oracle for tests }
            - { pkg: github.com/cloakpipe-tools/cloakpipe/internal/testkit, desc: it is for tests }
        internal-knows-no-front-end:
          files: ["**/internal/**", "!**/gate/internal/**"]
          deny:
            - { pkg: github.com/cloakpipe-tools/cloakpipe/lsp, desc: a front end imports the layers and not the reverse }
            - { pkg: github.com/cloakpipe-tools/cloakpipe/gate, desc: a front end imports the layers and not the reverse }
            - { pkg: github.com/cloakpipe-tools/cloakpipe/schemagen, desc: a front end imports the layers and not the reverse }
        only-compilers-parse:
          files: ["**/lsp/*.go", "**/gate/**"]
          deny:
            - { pkg: github.com/cloakpipe-tools/cloakpipe/internal/text/syntax, desc: "a front end asks the workspace, and parses no manifest" }
  exclusions:
    presets: [std-error-handling]
    rules:
      - { linters: [forbidigo], path-except: ^internal/(text|compile|prove|author)/ }
      - { linters: [forbidigo], path: _test\.go$ }

formatters:
  enable: [gofmt, goimports]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
