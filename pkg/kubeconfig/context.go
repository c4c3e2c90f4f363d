package kubeconfig

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// fromContext uses one context of a kubeconfig: the named one, or else the
// current one. files, if not nil, is where refreshed OIDC tokens are saved.
func fromContext(config *api.Config, name string, files clientcmd.ConfigAccess) (*rest.Config, error) {
	name = cmp.Or(name, config.CurrentContext)
	context := config.Contexts[name]
	switch names := slices.Sorted(maps.Keys(config.Contexts)); {
	case len(names) == 0:
		return nil, errors.New("the kubeconfig has no contexts")
	case name == "" && context == nil:
		return nil, fmt.Errorf("the kubeconfig has no current-context; set kubeconfig.context to one of %q", names)
	case context == nil:
		return nil, fmt.Errorf("the kubeconfig has no context %q, only %q", name, names)
	}

	// client-go's own messages about these URLs quote them, passwords included.
	cluster := config.Clusters[context.Cluster]
	if cluster == nil {
		return nil, fmt.Errorf("context %q uses cluster %q, which the kubeconfig does not define", name, context.Cluster)
	}
	if cluster.Server = withScheme(cluster.Server); !isServerURL(cluster.Server) {
		return nil, fmt.Errorf("the server of cluster %q must be a host or an http(s) URL, with no user or password in it", context.Cluster)
	}
	if cluster.ProxyURL != "" && !isProxyURL(cluster.ProxyURL) {
		return nil, fmt.Errorf("the proxy-url of cluster %q must be an http, https or socks5 URL", context.Cluster)
	}

	// A plugin is never run interactively, and client-go refuses one that leaves its mode out.
	if user := config.AuthInfos[context.AuthInfo]; user != nil && user.Exec != nil {
		user.Exec.InteractiveMode = api.NeverExecInteractiveMode
	}

	result, err := clientcmd.NewNonInteractiveClientConfig(*config, name, &clientcmd.ConfigOverrides{}, files).ClientConfig()
	if err != nil {
		return nil, err
	}
	if result.AuthProvider != nil && files == nil {
		result.AuthConfigPersister = memoryOnly{}
	}
	return result, nil
}

// memoryOnly serves a kubeconfig that has no file. The OIDC plugin keeps its
// tokens itself, but panics on refresh if it has no persister.
type memoryOnly struct{}

func (memoryOnly) Persist(map[string]string) error { return nil }
