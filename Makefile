# docs/contributing.md describes these targets.

export CGO_ENABLED := 0
export AWS_EC2_METADATA_DISABLED := true

SQLC := go tool -modfile=tools/sqlc/go.mod sqlc
LINT := go tool -modfile=tools/lint/go.mod golangci-lint
PKG ?= ./...

.DEFAULT_GOAL := build
.NOTPARALLEL:
.PHONY: build run test generate format check-generated check-modules lint test-go test-web run-packages test-packages

build:
	go build -o bin/intake ./cmd/intake

run: run-packages build
	bin/intake up --demo

test: test-packages check-generated check-modules lint test-go test-web

generate:
	$(SQLC) generate
	go generate ./...
	$(MAKE) -C web generate

format:
	$(LINT) fmt $(PKG)

check-generated:
	scripts/check-unchanged $(MAKE) generate

check-modules:
	go mod tidy -diff
	go -C tools/sqlc mod tidy -diff
	go -C tools/lint mod tidy -diff

lint:
	$(LINT) run $(PKG)

# Go's test cache can't see the services and built binaries that the tests run.
test-go:
	go test -count=1 $(PKG)

test-web:
	$(MAKE) -C web check

run-packages:
	@scripts/ensure-packages postgresql clamd

test-packages:
	@scripts/ensure-packages postgresql clamd rabbitmq node npm chromium
