package kubeconfig

import (
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const execV1 = "client.authentication.k8s.io/v1"

func TestInline(t *testing.T) {
	isolate(t)
	s := startServer(t, "a")
	cert, key := clientCertificate(t, "admin")
	for want, settings := range map[string]Settings{
		"Bearer t":   {Server: s.URL, CACert: s.ca, Token: "t\n"},
		"Bearer u":   {Server: strings.TrimPrefix(s.URL, "https://"), CACert: s.ca, Token: "u"},
		"Bearer v":   {Server: s.URL, Insecure: true, Token: "v"},
		"Basic dTpw": {Server: s.URL, CACert: s.ca, Username: "u", Password: "p"},
		"admin":      {Server: s.URL, CACert: s.ca, ClientCert: cert, ClientKey: key},
	} {
		requireAnswer(t, "a: "+want, connect(t, settings))
	}

	_, err := connect(t, Settings{Server: s.URL})()
	require.ErrorContains(t, err, "certificate")
	_, err = connect(t, Settings{Server: s.URL, CACert: s.ca, TLSServerName: "other.invalid"})()
	require.ErrorContains(t, err, "not other.invalid")
}

func TestProxy(t *testing.T) {
	s := startServer(t, "a")
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		_, _ = io.WriteString(w, "proxy to "+req.Host)
	}))
	t.Cleanup(proxy.Close)
	host := s.Listener.Addr().String()
	requireAnswer(t, "proxy to "+host, connect(t, Settings{Server: "http://" + host, ProxyURL: proxy.URL}))
}

func TestExecRunsAgainOnlyWhenItsTokenHasExpired(t *testing.T) {
	s := startServer(t, "a")
	// The script's tokens count its runs.
	const script = `printf x >>"$1"; read -r runs <"$1"
echo "{\"apiVersion\": \"` + execV1 + `\", \"kind\": \"ExecCredential\", \"status\": {\"token\": \"$runs\", \"expirationTimestamp\": \"$YEAR-01-01T00:00:00Z\"}}"`
	for year, second := range map[string]string{"2001": "xx", "2999": "x"} {
		runs := filepath.Join(t.TempDir(), "runs")
		request := connect(t, Settings{Server: s.URL, CACert: s.ca, Exec: &Exec{
			APIVersion: execV1, Command: "/bin/sh", Args: []string{"-c", script, "sh", runs}, Env: map[string]string{"YEAR": year},
		}})
		assert.NoFileExists(t, runs)
		first, err := request()
		require.NoError(t, err)
		again, err := request()
		require.NoError(t, err)
		assert.Contains(t, again, "a: Bearer "+second)
		assert.Equal(t, second == "x", first == again)
	}
}

func TestExecIsNeverInteractive(t *testing.T) {
	s := startServer(t, "a")
	script := write(t, t.TempDir(), "login", `case $KUBERNETES_EXEC_INFO in *'"interactive":false'*)
echo '{"apiVersion": "`+execV1+`", "kind": "ExecCredential", "status": {"token": "quiet"}}';; esac`)
	user := fmt.Sprintf("{exec: {apiVersion: %s, command: /bin/sh, args: [%q], interactiveMode: Always}}", execV1, script)
	requireAnswer(t, "a: Bearer quiet", connect(t, Settings{YAML: s.kubeconfig(user)}))
}

func TestOIDCRefresh(t *testing.T) {
	home := isolate(t)
	token := "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"exp": 99999999999}`)) + ".c2ln"
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"token_endpoint": "http://%s/token", "access_token": "a", "id_token": %q, "refresh_token": "rotated"}`, req.Host, token)
	}))
	t.Cleanup(issuer.Close)
	user := fmt.Sprintf("{auth-provider: {name: oidc, config: {idp-issuer-url: %q, client-id: c, refresh-token: r}}}", issuer.URL)

	requireAnswer(t, "a: Bearer "+token, connect(t, Settings{YAML: startServer(t, "a").kubeconfig(user)}))

	path := write(t, home, "config", startServer(t, "b").kubeconfig(user))
	requireAnswer(t, "b: Bearer "+token, connect(t, Settings{ConfigPath: path}))
	saved, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Contains(t, string(saved), "refresh-token: rotated")
}

// world has a different cluster behind every source.
type world struct {
	home string
	// pod is where the service account is mounted.
	pod string
}

func newWorld(t *testing.T) world {
	w := world{home: isolate(t), pod: t.TempDir()}
	for name, file := range map[string]string{"home": ".kube/config", "a": "a", "b": "b"} {
		write(t, w.home, file, startServer(t, name).kubeconfig("{token: "+name+"}"))
	}
	pod := startServer(t, "pod")
	write(t, w.pod, "token", "pod\n")
	write(t, w.pod, "ca.crt", pod.ca)
	host, port, err := net.SplitHostPort(pod.Listener.Addr().String())
	require.NoError(t, err)
	t.Setenv(hostVariable, host)
	t.Setenv(portVariable, port)
	t.Setenv("KUBERNETES_MASTER", pod.URL)
	t.Chdir(w.home)
	return w
}

func TestOneSourceAndNoFallback(t *testing.T) {
	list := strings.Join([]string{"missing", "a", "b"}, string(filepath.ListSeparator))
	type env = map[string]string
	for name, tc := range map[string]struct {
		settings Settings
		env      env
		noHome   bool
		// Either the cluster that answers, or the error.
		cluster, err string
	}{
		"home":                      {settings: Settings{FromEnv: true}, cluster: "home"},
		"KUBECONFIG list":           {settings: Settings{FromEnv: true}, env: env{"KUBECONFIG": list}, cluster: "a"},
		"KAPP_KUBECONFIG":           {settings: Settings{FromEnv: true}, env: env{"KUBECONFIG": "a", "KAPP_KUBECONFIG": "b"}, cluster: "b"},
		"KAPP_KUBECONFIG_CONTEXT":   {settings: Settings{FromEnv: true}, env: env{"KUBECONFIG": list, "KAPP_KUBECONFIG_CONTEXT": "b"}, cluster: "b"},
		"context":                   {settings: Settings{FromEnv: true, Context: "b"}, env: env{"KUBECONFIG": list, "KAPP_KUBECONFIG_CONTEXT": "a"}, cluster: "b"},
		"pod as the last resort":    {settings: Settings{FromEnv: true}, noHome: true, cluster: "pod"},
		"no pod with a context":     {settings: Settings{FromEnv: true, Context: "a"}, noHome: true, err: "found no kubeconfig at"},
		"no pod with KUBECONFIG":    {settings: Settings{FromEnv: true}, env: env{"KUBECONFIG": "missing"}, err: "found no kubeconfig at missing"},
		"nothing in the env":        {settings: Settings{FromEnv: true}, env: env{hostVariable: ""}, noHome: true, err: "found no kubeconfig at"},
		"config_path":               {settings: Settings{ConfigPath: "~/b"}, env: env{"KUBECONFIG": "a", "KAPP_KUBECONFIG_CONTEXT": "a"}, cluster: "b"},
		"config_path missing":       {settings: Settings{ConfigPath: "missing"}, err: "kubeconfig.config_path: found no kubeconfig at missing"},
		"config_path a directory":   {settings: Settings{ConfigPath: ".kube"}, err: "is a directory"},
		"context of another source": {settings: Settings{ConfigPath: "b", Context: "a"}, env: env{"KUBECONFIG": "a"}, err: `no context "a", only ["b"]`},
		"in_cluster":                {settings: Settings{InCluster: true}, env: env{"KUBECONFIG": "a"}, cluster: "pod"},
		"in_cluster outside a pod":  {settings: Settings{InCluster: true}, env: env{hostVariable: ""}, err: "not running in a pod"},
		"empty text":                {settings: Settings{YAML: "kind: Config"}, err: "has no contexts"},
		"no settings":               {env: env{"KUBECONFIG": "a"}, err: "no cluster is configured"},
		"a token but no server":     {settings: Settings{Token: "t"}, err: "no cluster is configured"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			tc.settings.serviceAccountDir = w.pod
			for key, value := range tc.env {
				t.Setenv(key, value)
			}
			if tc.noHome {
				t.Setenv("HOME", t.TempDir())
			}
			if tc.err == "" {
				requireAnswer(t, tc.cluster+": Bearer "+tc.cluster, connect(t, tc.settings))
				return
			}
			_, err := tc.settings.Resolve()
			assert.ErrorContains(t, err, tc.err)
		})
	}
}

func TestPodWithoutServiceAccount(t *testing.T) {
	newWorld(t)
	_, err := Settings{InCluster: true, serviceAccountDir: t.TempDir()}.Resolve()
	assert.ErrorContains(t, err, "no service account mounted")
}

func TestErrorsNameSettingsButNoCredential(t *testing.T) {
	home := isolate(t)
	s := startServer(t, "a")
	valid := s.kubeconfig("{token: hunter2}")
	cert, _ := clientCertificate(t, "admin")
	for _, tc := range []struct {
		settings Settings
		want     string
	}{
		{Settings{FromEnv: true, YAML: valid}, "kubeconfig_yaml and kubeconfig.from_env each name a cluster"},
		{Settings{FromEnv: true, Token: "hunter2"}, "kubeconfig.token can only be used with kubeconfig.server"},
		{Settings{Server: s.URL, Context: "a"}, "kubeconfig.context cannot be used with kubeconfig.server"},
		{Settings{Server: "https://u:hunter2@" + s.Listener.Addr().String()}, "kubeconfig.server must be"},
		{Settings{Server: s.URL, ProxyURL: "u:hunter2@proxy.invalid"}, "kubeconfig.proxy_url must be"},
		{Settings{Server: s.URL, Token: "hunter2", Exec: &Exec{}}, "kubeconfig.token and kubeconfig.exec each log in"},
		{Settings{Server: s.URL, Password: "hunter2"}, "needs kubeconfig.username"},
		{Settings{Server: s.URL, Exec: &Exec{APIVersion: "v1", Command: "login"}}, "api_version must be"},
		{Settings{Server: s.URL, CACert: "hunter2"}, "base64decode()"},
		{Settings{Server: s.URL, CACert: s.ca, Insecure: true}, "kubeconfig.insecure turns off"},
		{Settings{Server: s.URL, ClientKey: "hunter2"}, "must be set together"},
		{Settings{Server: s.URL, ClientCert: cert, ClientKey: "hunter2"}, "a PEM certificate and its key"},
		{Settings{YAML: "hunter2"}, "kubeconfig_yaml: the text is not a valid kubeconfig"},
		{Settings{YAML: s.kubeconfig("{token: *hunter2}")}, "not a valid kubeconfig"},
		{Settings{YAML: s.kubeconfig("{null: hunter2}")}, "not a valid kubeconfig"},
		{Settings{YAML: s.kubeconfig("{client-key-data: hunter2}")}, "(illegal base64 data)"},
		{Settings{ConfigPath: write(t, home, "broken", "a: b\nc: d: hunter2")}, "broken is not a valid kubeconfig (line 2)"},
		{Settings{YAML: strings.Replace(valid, "current-context: a", "", 1)}, `set kubeconfig.context to one of ["a"]`},
		{Settings{YAML: strings.Replace(valid, "cluster: a,", "cluster: b,", 1)}, `cluster "b", which the kubeconfig does not define`},
		{Settings{YAML: strings.Replace(valid, s.URL, "", 1)}, `the server of cluster "a" must be`},
		{Settings{YAML: strings.Replace(valid, "{server:", "{proxy-url: 'ftp://u:hunter2@proxy.invalid', server:", 1)}, "the proxy-url of cluster"},
	} {
		t.Run(tc.want, func(t *testing.T) {
			_, err := tc.settings.Resolve()
			require.ErrorContains(t, err, tc.want)
			assert.NotContains(t, err.Error(), "hunter2")
		})
	}
}
