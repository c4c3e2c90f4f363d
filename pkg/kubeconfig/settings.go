// Package kubeconfig turns the provider's settings into a rest.Config.
//
// Exactly one source is used. client-go's deferred loader is avoided on
// purpose: given nothing usable, it silently picks the pod's own cluster,
// KUBERNETES_MASTER or localhost, and an app would be deployed there.
// No error quotes a credential.
package kubeconfig

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	// Kubeconfigs with an OIDC auth-provider need it registered.
	_ "k8s.io/client-go/plugin/pkg/client/auth"
)

// ErrNoSource means that the settings name no cluster, which is a mistake
// only once one is needed.
var ErrNoSource = errors.New("no cluster is configured: in the provider's kapp block, set kubeconfig_yaml or one of " +
	"kubeconfig.from_env, kubeconfig.config_path, kubeconfig.in_cluster and kubeconfig.server")

// Settings says how to reach a cluster. Text has no heredoc indent.
type Settings struct {
	FromEnv    bool
	ConfigPath string
	InCluster  bool
	YAML       string
	// YAMLArgument is what errors call YAML, if not kubeconfig_yaml.
	YAMLArgument string
	// Context goes with FromEnv, ConfigPath or YAML.
	Context string

	// Server is a source too, and the fields below go only with it.
	Server        string
	CACert        string
	ClientCert    string
	ClientKey     string
	Token         string
	Username      string
	Password      string
	Insecure      bool
	TLSServerName string
	ProxyURL      string
	Exec          *Exec

	// serviceAccountDir replaces the pod's mount in tests.
	serviceAccountDir string
}

// Exec is a program that prints credentials, run again when they expire.
type Exec struct {
	APIVersion string
	Command    string
	Args       []string
	Env        map[string]string
}

// Validate checks that the settings name one source and suit it. It does no I/O.
func (s Settings) Validate() error {
	sources := given(
		setting{s.yamlArgument(), s.YAML != ""},
		setting{"kubeconfig.from_env", s.FromEnv},
		setting{"kubeconfig.config_path", s.ConfigPath != ""},
		setting{"kubeconfig.in_cluster", s.InCluster},
		setting{"kubeconfig.server", s.Server != ""},
	)
	switch inline := s.inlineSettings(); {
	case len(sources) == 0:
		return ErrNoSource
	case len(sources) > 1:
		return fmt.Errorf("%s each name a cluster; set only one", strings.Join(sources, " and "))
	case s.Context != "" && (s.InCluster || s.Server != ""):
		return fmt.Errorf("kubeconfig.context cannot be used with %s, which has no contexts", sources[0])
	case s.Server != "":
		return s.validateInline()
	case len(inline) > 0:
		return fmt.Errorf("%s can only be used with kubeconfig.server; nothing is merged into %s", strings.Join(inline, " and "), sources[0])
	}
	return nil
}

func (s Settings) yamlArgument() string { return cmp.Or(s.YAMLArgument, "kubeconfig_yaml") }

// Resolve reads the source. It sends no request and runs no program.
func (s Settings) Resolve() (Connection, error) {
	if err := s.Validate(); err != nil {
		return Connection{}, err
	}
	load, name := s.fromInline, "kubeconfig.server"
	switch {
	case s.YAML != "":
		load, name = s.fromText, s.yamlArgument()
	case s.FromEnv:
		load, name = s.fromEnv, "kubeconfig.from_env"
	case s.ConfigPath != "":
		load, name = s.fromPath, "kubeconfig.config_path"
	case s.InCluster:
		load, name = s.fromPod, "kubeconfig.in_cluster"
	}
	config, err := load()
	if err != nil {
		return Connection{}, fmt.Errorf("%s: %w", name, err)
	}
	return newConnection(config)
}

type setting struct {
	name string
	set  bool
}

func given(settings ...setting) []string {
	var names []string
	for _, s := range settings {
		if s.set {
			names = append(names, s.name)
		}
	}
	return names
}
