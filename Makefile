.PHONY: build test tools lint generate vsix dist screenshot race bench fuzz soak

BENCH = .
FUZZ = .
FUZZTIME = 10m
KILLS = 10000
EDITS = 1000000

build:
	go build -o bin/cloakpipe ./cmd/cloakpipe

# A test whose program is missing is skipped, and named at the end. With CI set it fails.
test: tools
	@scripts/test

# What is left out runs in `make test`. It is slow under the detector, and starts no goroutine that the rest does not.
# SQLite is C that was turned into Go, and does its own locking. Leaving out a package that uses a sync.Map would give false reports.
race: tools
	go test -race -vet=off -count=1 -p 4 -gcflags='modernc.org/sqlite/lib=-race=false -d=checkptr=0 -dwarf=false' \
		-short -skip 'Agree|RandomEdit|AsTheSimulation|AreBounded|700Bytes|/PostgreSQL|/split' \
		./gate/... ./lsp $(addprefix ./internal/host/,store ledger upstream events console toolfetch atomicfile)

bench: tools
	go test ./test/bench -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 0

fuzz:
	scripts/fuzz $(FUZZTIME) '$(FUZZ)'

soak: tools
	CLOAKPIPE_KILLS=$(KILLS) go test -v -count=1 -timeout 0 ./test/gate -run TestGatesAreKilledAtRandom
	go test -count=1 -timeout 0 -parallel 4 ./lsp -run RandomEdit -edits $(EDITS)
	$(MAKE) fuzz

tools:
	@scripts/fetch-tools

# Cached findings name files by absolute path, so those of a checkout elsewhere, or since moved, lose their nolint.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/.tools/lint-cache$(CURDIR)
lint: tools
	go vet ./...
	go run ./cmd/schemagen --check
	go run ./cmd/cloakpipe fmt --check examples test/gate/testdata/*.yaml
	PATH="$(CURDIR)/.tools/golangci-lint/bin:$$PATH" golangci-lint run
	cd vscode && npm run --silent lint
	vscode/node_modules/.bin/eslint --config vscode/eslint.config.mjs test internal/host/console

generate:
	go run ./cmd/schemagen
	go test ./cmd/cloakpipe ./test/docs -update

# One .vsix in dist/ for each of TARGETS, such as linux-x64 or darwin-arm64.
TARGETS = all
vsix:
	cd vscode && npm ci --no-audit --no-fund --loglevel=error && node scripts/package.mjs $(TARGETS)

# The version is the tag, or else the commit, that Go stamps.
dist: export GOFLAGS += -buildvcs=true
dist: vsix
	scripts/dist

screenshot: tools
	SCREENSHOTS="$(CURDIR)/dist/screenshots" go test -count=1 ./test/editors -run VSCode
	cp dist/screenshots/completion.png docs/vscode.png
	cp dist/screenshots/claim.png docs/claim.png
	SCREENSHOTS="$(CURDIR)/dist/screenshots" go test -count=1 ./test/gate -run Console/SQLite
	cp dist/screenshots/console-waiting-desktop-light.png docs/console.png
