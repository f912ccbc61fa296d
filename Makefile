.PHONY: build test tools lint generate

build:
	go build -o bin/cloakpipe ./cmd/cloakpipe

# A test whose program is missing is skipped, and named at the end. With CI set it fails.
test: tools
	@scripts/test

tools:
	@scripts/fetch-tools

lint: tools
	go vet ./...
	go run ./cmd/schemagen --check
	PATH="$(CURDIR)/.tools/golangci-lint/bin:$$PATH" golangci-lint run

generate:
	go run ./cmd/schemagen
	go test ./cmd/cloakpipe ./test/docs -update
