package kubeconfig

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd/api"
)

var execVersions = []string{"client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"}

func (s Settings) inlineSettings() []string {
	return given(
		setting{"kubeconfig.ca_cert", s.CACert != ""},
		setting{"kubeconfig.client_cert", s.ClientCert != ""},
		setting{"kubeconfig.client_key", s.ClientKey != ""},
		setting{"kubeconfig.token", s.Token != ""},
		setting{"kubeconfig.username", s.Username != ""},
		setting{"kubeconfig.password", s.Password != ""},
		setting{"kubeconfig.insecure", s.Insecure},
		setting{"kubeconfig.tls_server_name", s.TLSServerName != ""},
		setting{"kubeconfig.proxy_url", s.ProxyURL != ""},
		setting{"kubeconfig.exec", s.Exec != nil},
	)
}

func (s Settings) validateInline() error {
	logins := given(
		setting{"kubeconfig.token", s.Token != ""},
		setting{"kubeconfig.username", s.Username != "" || s.Password != ""},
		setting{"kubeconfig.exec", s.Exec != nil},
	)
	switch {
	case !isServerURL(withScheme(s.Server)):
		return errors.New("kubeconfig.server must be a host or an http(s) URL, with no user or password in it")
	case s.ProxyURL != "" && !isProxyURL(s.ProxyURL):
		return errors.New("kubeconfig.proxy_url must be an http, https or socks5 URL")
	case len(logins) > 1:
		return fmt.Errorf("%s each log in; set only one", strings.Join(logins, " and "))
	case s.Password != "" && s.Username == "":
		return errors.New("kubeconfig.password needs kubeconfig.username")
	case s.Exec != nil && s.Exec.Command == "":
		return errors.New("kubeconfig.exec.command must not be empty")
	case s.Exec != nil && !slices.Contains(execVersions, s.Exec.APIVersion):
		return fmt.Errorf("kubeconfig.exec.api_version must be %s", strings.Join(execVersions, " or "))
	}
	return s.validateCertificates()
}

func (s Settings) validateCertificates() error {
	const hint = "read a path with file(), and base64 with base64decode()"
	switch {
	case s.CACert != "" && s.Insecure:
		return errors.New("kubeconfig.insecure turns off the check that kubeconfig.ca_cert is for; set only one")
	case s.CACert != "" && !x509.NewCertPool().AppendCertsFromPEM([]byte(s.CACert)):
		return errors.New("kubeconfig.ca_cert holds no PEM certificate; " + hint)
	case (s.ClientCert == "") != (s.ClientKey == ""):
		return errors.New("kubeconfig.client_cert and kubeconfig.client_key must be set together")
	case s.ClientCert != "":
		if _, err := tls.X509KeyPair([]byte(s.ClientCert), []byte(s.ClientKey)); err != nil {
			return errors.New("kubeconfig.client_cert and kubeconfig.client_key must be a PEM certificate and its key; " + hint)
		}
	}
	return nil
}

func (s Settings) fromInline() (*rest.Config, error) {
	const name = "inline"
	user := &api.AuthInfo{
		ClientCertificateData: []byte(s.ClientCert),
		ClientKeyData:         []byte(s.ClientKey),
		// A token read with file() ends in a newline, which no header may hold.
		Token:    strings.TrimSpace(s.Token),
		Username: s.Username,
		Password: s.Password,
	}
	if s.Exec != nil {
		user.Exec = &api.ExecConfig{APIVersion: s.Exec.APIVersion, Command: s.Exec.Command, Args: s.Exec.Args}
		for _, key := range slices.Sorted(maps.Keys(s.Exec.Env)) {
			user.Exec.Env = append(user.Exec.Env, api.ExecEnvVar{Name: key, Value: s.Exec.Env[key]})
		}
	}
	return fromContext(&api.Config{
		Clusters: map[string]*api.Cluster{name: {
			Server:                   s.Server,
			CertificateAuthorityData: []byte(s.CACert),
			InsecureSkipTLSVerify:    s.Insecure,
			TLSServerName:            s.TLSServerName,
			ProxyURL:                 s.ProxyURL,
		}},
		AuthInfos: map[string]*api.AuthInfo{name: user},
		Contexts:  map[string]*api.Context{name: {Cluster: name, AuthInfo: name}},
	}, name, nil)
}
