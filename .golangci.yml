version: "2"

linters:
  default: standard
  enable: [copyloopvar, depguard, errorlint, exhaustive, gocritic, intrange, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    staticcheck:
      checks: [all, -QF1001, -QF1003, -ST1000] # the first two are matters of taste; revive asks for package comments
    nolintlint:
      require-explanation: true
      require-specific: true
    # The arrows of docs/architecture.md.
    depguard:
      rules:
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
            - { pkg: github.com/cloakpipe-tools/cloakpipe/lsp, desc: the arrows point the other way }
            - { pkg: github.com/cloakpipe-tools/cloakpipe/gate, desc: the arrows point the other way }
            - { pkg: github.com/cloakpipe-tools/cloakpipe/schemagen, desc: the arrows point the other way }
        text-layers-know-no-format:
          files: ["**/internal/{source,diag,spell,jsonval,syntax,shape,lang}/**"]
          list-mode: lax
          allow:
            - github.com/cloakpipe-tools/cloakpipe/internal/text/source
            - github.com/cloakpipe-tools/cloakpipe/internal/text/diag
            - github.com/cloakpipe-tools/cloakpipe/internal/text/spell
            - github.com/cloakpipe-tools/cloakpipe/internal/text/lazy
            - github.com/cloakpipe-tools/cloakpipe/internal/text/parallel
            - github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval
            - github.com/cloakpipe-tools/cloakpipe/internal/text/syntax
            - github.com/cloakpipe-tools/cloakpipe/internal/text/lang
            - github.com/cloakpipe-tools/cloakpipe/internal/testkit
          deny:
            - { pkg: github.com/cloakpipe-tools/cloakpipe/, desc: this layer is below every format }
        compilers-know-no-user:
          files: ["**/internal/{rule,manifest,policy,decision,plugin}/**"]
          deny:
            - { pkg: github.com/cloakpipe-tools/cloakpipe/internal/author/workspace, desc: a compiler reads no file }
            - { pkg: github.com/cloakpipe-tools/cloakpipe/internal/author/render, desc: a compiler prints nothing }
            - { pkg: github.com/cloakpipe-tools/cloakpipe/internal/author/ide, desc: a compiler knows no editor }
        only-compilers-parse:
          files: ["**/lsp/*.go", "**/gate/*.go"]
          deny:
            - { pkg: github.com/cloakpipe-tools/cloakpipe/internal/text/syntax, desc: "a front end asks the workspace, and parses no manifest" }
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
