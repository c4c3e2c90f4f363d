# What a local build reports and is installed as. A release takes its version from the tag.
VERSION ?= 0.13.0
# Where Terraform and OpenTofu both look for local providers.
ifeq ($(OS),Windows_NT)
PLUGIN_DIR ?= $(subst \,/,$(APPDATA))/terraform.d/plugins
else
PLUGIN_DIR ?= $(HOME)/.terraform.d/plugins
endif
# What `make demo` runs: terraform or tofu.
CLI ?= terraform
# For example: make test PACKAGES=./test/acceptance TESTFLAGS='-run Guestbook -v'
PACKAGES ?= ./...
TESTFLAGS ?=
# See `make bench BENCHFLAGS=-help`.
BENCHFLAGS ?=

# One set of build flags, so that tools, provider and benchmarks share a build cache.
export CGO_ENABLED := 0
export GOFLAGS := -trimpath -buildvcs=false
export CHECKPOINT_DISABLE := 1

.DELETE_ON_ERROR:
.DEFAULT_GOAL := help

include tools/tools.mk

# Before make 4.4, $(shell) does not see the variables of make's command line.
GO_ENV := GOOS=$(GOOS) GOARCH=$(GOARCH) go env
EXE := $(shell $(GO_ENV) GOEXE 2>/dev/null)
PROVIDER := $(TOOLS)/build/terraform-provider-carvel$(EXE)
RACE_PROVIDER := $(TOOLS)/race/terraform-provider-carvel
LINK_FLAGS = -ldflags "-s -w -X main.version=$(VERSION)"
PLATFORM  = $(shell $(GO_ENV) GOOS)_$(shell $(GO_ENV) GOARCH)
WITH_TOOLS := PATH="$(TOOLS)/conda/bin:$$PATH"

.PHONY: help tools peers build install demo test lint docs docs-check bench dist release

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1|\2/p' GNUmakefile | awk -F'|' '{printf "  make %-12s %s\n", $$1, $$2}'

tools: $(CLUSTER_TOOLS) $(BIN)/ytt $(BIN)/kapp ## Install the pinned programs that tests need into .tools

peers: .tools/peers/.installed ## Install helm and the peer providers into .tools

build: need-go ## Build the provider into .tools/build
	go build $(LINK_FLAGS) -o "$(PROVIDER)" .

# The address carvel-dev/carvel means another registry to each program.
install: build ## Install the provider for this user, as carvel-dev/carvel
	@set -e; for registry in registry.terraform.io registry.opentofu.org; do \
		dir="$(PLUGIN_DIR)/$$registry/carvel-dev/carvel/$(VERSION)/$(PLATFORM)"; \
		mkdir -p "$$dir"; \
		install "$(PROVIDER)" "$$dir/terraform-provider-carvel_v$(VERSION)$(EXE)"; \
		echo "Installed in $$dir"; \
	done

demo: $(CLUSTER_TOOLS) ## Deploy, change and destroy the guestbook on a throwaway local cluster
	@$(MAKE) --no-print-directory install PLUGIN_DIR="$(TOOLS)/demo"
	$(WITH_TOOLS) go run ./test/cluster/cmd/cluster examples/guestbook/demo.sh $(CLI) "$(TOOLS)/demo"

# Go's test cache cannot see the provider binary change, hence -count. Acceptance tests often
# wait, and a race-built test sleeps as it ends, so more of both run at once than there are
# processors. Vetting is left to lint.
test: need-go need-cc tools peers build ## Run unit and acceptance tests, and the provider that they drive, under the race detector
	CGO_ENABLED=1 go build -race $(LINK_FLAGS) -o "$(RACE_PROVIDER)" .
	CGO_ENABLED=1 TF_ACC=1 TF_ACC_TERRAFORM_PATH="$(TOOLS)/conda/bin/terraform" \
		CARVEL_PROVIDER="$(RACE_PROVIDER)" CARVEL_SCHEMA_PROVIDER="$(PROVIDER)" \
		go test -race -vet=off -count=1 -p=3 -parallel=8 -timeout=30m $(TESTFLAGS) $(PACKAGES)
	$(if $(TESTFLAGS),,go test -count=1 ./pkg/kapp/plan -run TestModel -model.sequences=2000)

lint: need-go $(CONDA) ## Run go vet and the linters, and check formatting
	go vet ./...
	$(WITH_TOOLS) golangci-lint run ./...
	$(WITH_TOOLS) terraform fmt -check -diff -recursive examples

GENERATE_DOCS := $(WITH_TOOLS) $(BIN)/tfplugindocs generate --provider-name carvel

docs: $(CONDA) $(BIN)/tfplugindocs ## Generate docs/ from the schemas, templates/ and examples/
	$(GENERATE_DOCS)

# It starts from a copy, because docs/ may hold files that are not generated.
docs-check: $(CONDA) $(BIN)/tfplugindocs ## Fail if docs/ is stale
	rm -rf .tools/docs
	cp -R docs .tools/docs
	$(GENERATE_DOCS) --rendered-website-dir .tools/docs >/dev/null
	@diff -ru docs .tools/docs || { echo "docs/ is stale: run make docs" >&2; exit 1; }

bench: tools peers build ## Measure the provider beside kapp and the peer providers
	CARVEL_PROVIDER="$(PROVIDER)" go run ./bench $(BENCHFLAGS)

GORELEASER := VERSION=$(VERSION) .tools/release/bin/goreleaser release --clean $(if $(GPG_FINGERPRINT),,--skip=sign)

# GoReleaser sums and uploads the manifest, but does not put it in dist/.
dist: need-go .tools/release/.installed ## Build every platform's zip into dist/, signed if GPG_FINGERPRINT is set
	$(GORELEASER) --snapshot
	cp terraform-registry-manifest.json dist/terraform-provider-carvel_$(VERSION)_manifest.json

release: need-go .tools/release/.installed ## Publish the current tag as a GitHub release
	$(GORELEASER)
