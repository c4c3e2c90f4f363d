version: "2"

run:
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - gocritic
    - intrange
    - makezero
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      rules:
        engines:
          files: ["**/pkg/**", "!**/pkg/provider/**"]
          deny:
            - pkg: github.com/hashicorp/terraform-
              desc: only pkg/provider knows about Terraform
        leaves:
          files: ["**/pkg/object/*.go", "**/pkg/fieldpath/*.go", "**/pkg/parallel/*.go", "!$test"]
          deny:
            - {pkg: github.com/carvel-dev/terraform-provider-carvel/pkg/, desc: "leaves import only libraries"}
        renderers:
          files: ["**/pkg/source/*.go", "**/pkg/manifest/*.go", "**/pkg/ytt/*.go", "**/pkg/kbld/*.go", "**/pkg/helm/*.go", "**/pkg/kustomize/*.go", "!$test"]
          deny:
            - {pkg: github.com/carvel-dev/terraform-provider-carvel/pkg/kapp, desc: "sources and renderers know nothing of apps"}
        pure:
          files: ["**/pkg/kapp/plan/*.go", "**/pkg/kapp/ready/*.go", "**/pkg/kapp/bundle/*.go", "**/pkg/kapp/ledger/*.go", "**/pkg/kapp/record/*.go", "**/pkg/kapp/preview/*.go", "**/pkg/kapp/merge/*.go", "**/pkg/kapp/patch/*.go", "**/pkg/kapp/rules/*.go", "**/pkg/kapp/mask/*.go", "**/pkg/kapp/schedule/*.go", "**/pkg/kapp/validate/*.go", "!$test"]
          deny:
            - {pkg: github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster, desc: "decisions and formats do no I/O"}
            - {pkg: github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/observe, desc: "decisions and formats do no I/O"}
            - {pkg: github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/apply, desc: "decisions and formats do no I/O"}
            - {pkg: github.com/carvel-dev/terraform-provider-carvel/pkg/kubeconfig, desc: "decisions and formats do no I/O"}
            - {pkg: k8s.io/client-go/rest, desc: "decisions and formats do no I/O"}
            - {pkg: k8s.io/client-go/dynamic, desc: "decisions and formats do no I/O"}
            - {pkg: net/http$, desc: "decisions and formats do no I/O"}
            - {pkg: os$, desc: "decisions and formats do no I/O"}
        requests:
          files: ["**/pkg/kapp/cluster/*.go", "!$test"]
          deny:
            - {pkg: github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/, desc: "requests know nothing of apps"}
        observe:
          files: ["**/pkg/kapp/observe/*.go", "!$test"]
          deny:
            - {pkg: github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/apply, desc: "observe writes nothing"}
        flags:
          files: ["**/pkg/**", "!**/pkg/kapp/bundle/**", "!**/pkg/kapp/flags/**"]
          deny:
            - {pkg: github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/flags, desc: "kapp's flags end in bundle"}
    exhaustive:
      default-signifies-exhaustive: true
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/carvel-dev/terraform-provider-carvel

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
