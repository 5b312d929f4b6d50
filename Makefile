# build, run, test and dist need only Go. The comment on each target says what else it needs.

GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT ?= $(CURDIR)/bin/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
FUZZTIME ?= 1m
NODE_MODULES := internal/web/console/node_modules/.package-lock.json

.PHONY: build run cluster test test-race test-e2e test-clients test-live test-cluster test-limits bench soak fuzz lint dist cross console check-console clean help

build: ## Build bin/gamay
	CGO_ENABLED=0 go build -o bin/gamay ./cmd/gamay

run: build ## Start the server with a live demo shop
	bin/gamay quickstart $(ARGS)

cluster: build bin/local-cluster ## Start a cluster on this machine with the demo shop (needs etcd)
	bin/local-cluster $(ARGS)

test: ## Run the tests
	CGO_ENABLED=0 go test ./...

test-race: ## Run the tests under the race detector (needs a C compiler)
	CGO_ENABLED=1 go test -race -timeout 20m ./...

test-e2e: build ## Test the binary from outside, in a browser and against DuckDB (needs Chromium, curl, git and a C++ compiler, and etcd, which it installs on Debian)
	test/cluster/install.sh etcd
	go -C test test -count=1 -timeout 20m . ./bench ./differential ./soak ./limits

test-clients: build ## Test with Pinot's Python and JDBC clients (installs them into bin; needs Python 3.11, a JDK and Maven, which it installs on Debian)
	test/clients/install.sh
	bin/clients/venv/bin/python -B -m pytest -q -p no:cacheprovider test/clients $(ARGS)

test-live: build ## Test against real Kafka, Debezium, PostgreSQL and MariaDB (installs them on Debian; elsewhere needs Java 17, Maven and both databases)
	test/live/install.sh
	CGO_ENABLED=0 go -C test test -count=1 -timeout 20m -v ./live/... $(ARGS)

test-cluster: build bin/local-cluster ## Test a cluster under faults, and the Helm chart (installs etcd on Debian, and SeaweedFS and Helm into bin with micromamba)
	test/cluster/install.sh
	CGO_ENABLED=0 go test -count=1 ./internal/cluster/kv -etcd=$$(command -v etcd)
	CGO_ENABLED=0 go -C test test -count=1 -timeout 20m -v ./cluster $(ARGS)

test-limits: build ## Hold the binary to its limits at full size, under a cap on memory (needs Linux, and etcd, which it installs on Debian)
	test/cluster/install.sh etcd
	CGO_ENABLED=0 go -C test test -count=1 -timeout 60m -v ./limits -full $(ARGS)

bench: build ## Measure Gamay beside DuckDB and ClickHouse; ARGS=-h lists the flags (installs ClickHouse into bin; needs a C++ compiler and Python 3.11, and etcd, which it installs on Debian)
	test/bench/install.sh
	test/cluster/install.sh etcd
	go -C test build -o ../bin/bench ./bench
	bin/bench $(ARGS)

soak: build ## Keep changing a fixed set of keys for 30 minutes, and fail if the server keeps growing; ARGS=-h lists the flags
	CGO_ENABLED=0 go -C test build -o ../bin/soak ./soak
	bin/soak $(ARGS)

fuzz: ## Run each fuzz target for FUZZTIME, one minute unless it is given
	@set -e; for file in $$(grep -rl --include='*_test.go' '^func Fuzz' .); do \
		for target in $$(sed -n 's/^func \(Fuzz[A-Za-z]*\).*/\1/p' $$file); do \
			echo "$$file: $$target"; \
			CGO_ENABLED=0 go test $$(dirname $$file) -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x; \
		done; \
	done

lint: $(GOLANGCI_LINT) ## Vet and lint both Go modules, and check that they are tidy (needs a C compiler)
	CGO_ENABLED=0 go vet ./...
	go -C test vet ./...
	CGO_ENABLED=0 $(GOLANGCI_LINT) run ./...
	cd test && $(GOLANGCI_LINT) run ./...
	go mod tidy -diff
	go -C test mod tidy -diff

dist: ## Build the archives for Linux and macOS into dist, with their checksums
	rm -rf dist
	go run ./internal/dist $(ARGS)

cross: ## Check that the binary builds for macOS on arm64
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go build -o /dev/null ./cmd/gamay

console: $(NODE_MODULES) ## Rebuild internal/web/console/dist, which is committed (needs Node.js)
	cd internal/web/console && npm run --silent build -- --outdir=dist

check-console: $(NODE_MODULES) ## Type-check the console, and check that dist is current (needs Node.js)
	cd internal/web/console && npm run --silent check
	rm -rf bin/console
	cd internal/web/console && npm run --silent build -- --outdir=../../../bin/console
	@diff -rq bin/console internal/web/console/dist || { echo 'internal/web/console/dist is out of date: run make console'; exit 1; }

clean: ## Remove what the other targets built or installed
	rm -rf bin dist internal/web/console/node_modules

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "%-14s %s\n", $$1, $$2 }' Makefile

.PHONY: bin/local-cluster
bin/local-cluster:
	CGO_ENABLED=0 go build -o $@ ./deploy/local

$(GOLANGCI_LINT):
	CGO_ENABLED=0 GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

$(NODE_MODULES): internal/web/console/package-lock.json
	cd internal/web/console && npm ci --no-audit --no-fund
	@# Some npm packages ship Go files. A go.mod keeps them out of ./... for the go command and the linter.
	echo 'module ignored' > internal/web/console/node_modules/go.mod
