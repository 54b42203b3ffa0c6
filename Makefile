GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT := bin/golangci-lint-$(GOLANGCI_LINT_VERSION)

.PHONY: build test faults lint generate

build:
	go build -o bin/yclens ./cmd/yclens

test:
	scripts/test-tools.sh
	go test -race ./...

# Real processes killed, starved and cut off.
faults:
	scripts/test-tools.sh
	go test -tags faults -run Fault ./cmd/yclens

lint: $(GOLANGCI_LINT)
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "gofmt would change: $$unformatted"; exit 1; }
	go vet -tags faults ./...
	$(GOLANGCI_LINT) run --build-tags faults

generate:
	go test ./cmd/yclens -run TestOperationsPage -update

$(GOLANGCI_LINT):
	GOBIN=$(CURDIR)/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
	mv bin/golangci-lint $@
