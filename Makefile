GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT := bin/golangci-lint-$(GOLANGCI_LINT_VERSION)
VERSION := $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
RELEASE = yclens-$(VERSION)-$(shell go env GOOS)-$(shell go env GOARCH)
# The packages whose work is to share state between calls. The race detector would more than double the time of the rest.
RACE := ./cache ./policy ./server/gateway ./internal/fair ./internal/op ./internal/parallel

.PHONY: build quick test race faults lint generate dist dist-test

build:
	go build -o bin/yclens ./cmd/yclens

# The tests that start no engine, Redis, browser or server process.
quick:
	go test -short -vet=off ./...

# `make lint` runs go vet.
test:
	scripts/test-tools.sh
	go test -vet=off ./...

race:
	scripts/test-tools.sh
	go test -vet=off -race -timeout 30m $(RACE)

# Real processes killed, starved and cut off.
faults:
	scripts/test-tools.sh
	go test -vet=off -tags faults -run '^TestFault' -parallel 4 ./cmd/yclens

lint: $(GOLANGCI_LINT)
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "gofmt would change: $$unformatted"; exit 1; }
	go vet -tags faults ./...
	$(GOLANGCI_LINT) run --build-tags faults

generate:
	go test ./internal/yc/protos -update
	go test ./server -run TestOperationsPage -update

# An archive that runs with neither Go nor npm.
dist:
	rm -rf dist/$(RELEASE)
	scripts/stage.sh dist/$(RELEASE) $(VERSION)
	tar -czf dist/$(RELEASE).tar.gz -C dist --owner=0 --group=0 $(RELEASE)
	rm -rf dist/$(RELEASE)
	cd dist && sha256sum $(RELEASE).tar.gz > $(RELEASE).tar.gz.sha256

# It takes minutes and downloads the engine, so CI leaves it out.
dist-test: dist
	scripts/dist-test.sh dist/$(RELEASE).tar.gz $(VERSION)

$(GOLANGCI_LINT):
	GOBIN=$(CURDIR)/bin go install -gcflags=all=-dwarf=false github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
	mv bin/golangci-lint $@
