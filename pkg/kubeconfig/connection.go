package kubeconfig

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"strings"

	"k8s.io/client-go/rest"
)

// Connection is what settings come to, whichever source gave them.
type Connection struct {
	Config *rest.Config
	// Route is equal for connections whose requests arrive at the same place. That may be a gateway,
	// which picks a cluster by the credentials.
	Route string
	// Login is equal for connections that differ in nothing, so that one can stand for the other.
	Login string
}

// Digest is equal for equal settings, and tells nothing of them.
func (s Settings) Digest() string { return digest(s) }

func newConnection(config *rest.Config) (Connection, error) {
	// A certificate is the same in a file as inline.
	loaded := rest.CopyConfig(config)
	if err := rest.LoadTLSFiles(loaded); err != nil {
		return Connection{}, err
	}
	proxy := ""
	if config.Proxy != nil {
		// A kubeconfig's proxy is the same for every request.
		address, err := config.Proxy(&http.Request{})
		if err != nil {
			return Connection{}, err
		}
		proxy = address.String()
	}
	route := digest(strings.TrimSuffix(config.Host, "/"), config.ServerName, proxy)
	login := digest(route, config.Insecure, loaded.CAData, loaded.CertData, loaded.KeyData, config.BearerToken, config.BearerTokenFile,
		config.Username, config.Password, config.Impersonate, config.AuthProvider, config.DisableCompression, execIdentity(config))
	ready, err := withExecPlugin(config)
	return Connection{Config: ready, Route: route, Login: login}, err
}

// execIdentity is all that an exec plugin's answer can depend on.
func execIdentity(config *rest.Config) []any {
	plugin := config.ExecProvider
	if plugin == nil {
		return nil
	}
	return []any{plugin.APIVersion, plugin.Command, append([]string{}, plugin.Args...), plugin.Env, plugin.ProvideClusterInfo, plugin.Config}
}

func digest(values ...any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(values) // They are plain data.
	return hex.EncodeToString(hash.Sum(nil))
}
