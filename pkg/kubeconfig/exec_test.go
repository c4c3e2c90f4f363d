package kubeconfig

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd/api"
)

// script is a plugin that notes its process in a file, $1, and then runs the body.
func script(t *testing.T, body string) (_ *Exec, runs func() []string) {
	file := filepath.Join(t.TempDir(), "runs")
	plugin := &Exec{APIVersion: execV1, Command: "/bin/sh", Args: []string{"-c", `echo $$ >>"$1"; ` + body, "sh", file}}
	return plugin, func() []string {
		text, _ := os.ReadFile(file)
		return strings.Fields(string(text))
	}
}

func credential(status string) string {
	return `cat <<END
{"apiVersion": "` + execV1 + `", "kind": "ExecCredential", "status": {` + status + `}}
END
`
}

func TestAFailingPluginRunsOnceAndIsQuoted(t *testing.T) {
	s := startServer(t, "a")
	plugin, runs := script(t, credential(`"token": "hunter2"`)+"echo session expired for hunter2 >&2; exit 255")
	request := connect(t, Settings{Server: s.URL, CACert: s.ca, Exec: plugin})
	var requests sync.WaitGroup
	for range 8 {
		requests.Go(func() {
			_, err := request()
			assert.ErrorContains(t, err, "the exec plugin /bin/sh failed (exit status 255): session expired for (sensitive)")
		})
	}
	requests.Wait()
	assert.Len(t, runs(), 1)
}

func TestAHangingPluginIsStoppedWhenNothingWaitsForIt(t *testing.T) {
	s := startServer(t, "a")
	plugin, runs := script(t, `[ -e "$1.hung" ] || { touch "$1.hung"; echo session expired >&2; exec sleep 600; }
`+credential(`"token": "t"`))
	connection, err := Settings{Server: s.URL, CACert: s.ca, Exec: plugin}.Resolve()
	require.NoError(t, err)
	transport := connection.Config.WrapTransport(nil).(*execTransport)
	wait := func() (giveUp func() error) {
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan error)
		go func() {
			_, err := transport.await(ctx)
			ended <- err
		}()
		return func() error { cancel(); return <-ended }
	}
	first, second := wait(), wait()
	require.Eventually(t, func() bool {
		transport.mu.Lock()
		defer transport.mu.Unlock()
		return transport.waiters == 2 && transport.latest.stderr.message() != ""
	}, time.Minute, time.Millisecond)
	pid, err := strconv.Atoi(runs()[0])
	require.NoError(t, err)
	process, err := os.FindProcess(pid)
	require.NoError(t, err)

	const message = "the exec plugin /bin/sh did not finish in time: session expired"
	require.EqualError(t, first(), message)
	require.False(t, transport.latest.stopped)
	require.EqualError(t, second(), message)
	require.Eventually(t, func() bool { return process.Signal(syscall.Signal(0)) != nil }, time.Minute, time.Millisecond)

	almostOver, cancel := context.WithTimeout(t.Context(), deadlineMargin)
	defer cancel()
	_, err = transport.await(almostOver)
	require.EqualError(t, err, message, "a request that was queued behind the plugin hears of it too")

	_, err = transport.await(t.Context())
	require.NoError(t, err)
	assert.Len(t, runs(), 2)
}

func TestAPluginRunsAgainAfterA401(t *testing.T) {
	s := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer 2" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, r.Header.Get("Authorization"))
	}))
	t.Cleanup(s.Close)
	plugin, _ := script(t, credential(`"token": "$(grep -c . "$1")"`))
	request := connect(t, Settings{Server: s.URL, Insecure: true, Exec: plugin})
	for _, want := range []string{"Bearer 1", "Bearer 2", "Bearer 2"} {
		requireAnswer(t, want, request)
	}
}

func TestAPluginsCertificateIsRotated(t *testing.T) {
	s, dir := startServer(t, "a"), t.TempDir()
	request := connect(t, Settings{Server: s.URL, CACert: s.ca, Exec: &Exec{APIVersion: execV1, Command: "cat", Args: []string{filepath.Join(dir, "answer")}}})
	for _, name := range []string{"old", "new"} {
		cert, key := clientCertificate(t, name)
		write(t, dir, "answer", fmt.Sprintf(`{"apiVersion": %q, "kind": "ExecCredential", "status":
{"clientCertificateData": %q, "clientKeyData": %q, "expirationTimestamp": "2001-01-01T00:00:00Z"}}`, execV1, cert, key))
		requireAnswer(t, "a: "+name, request)
	}
}

// client-go is the oracle for what a plugin is told, and for what the server then sees.
func TestAPluginIsRunAsClientGoRunsIt(t *testing.T) {
	s := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Seen", r.Header.Get("Authorization")+" as "+r.Header.Get("Impersonate-User")+" by "+r.UserAgent())
	}))
	t.Cleanup(s.Close)
	for _, version := range execVersions {
		for _, token := range []string{"", "static"} {
			theirs := &rest.Config{
				Host: s.URL, BearerToken: token, UserAgent: "test", TLSClientConfig: rest.TLSClientConfig{Insecure: true},
				Impersonate: rest.ImpersonationConfig{UserName: "robot"},
				ExecProvider: &api.ExecConfig{
					APIVersion: version, Command: "/bin/sh", ProvideClusterInfo: true, InteractiveMode: api.NeverExecInteractiveMode,
					Config: &runtime.Unknown{Raw: []byte(`{"audience":"a"}`)},
					Args:   []string{"-c", strings.Replace(credential(`"token": "$(echo "$KUBERNETES_EXEC_INFO" | tr -d '"')"`), execV1, version, 1)},
				},
			}
			ours, err := withExecPlugin(theirs)
			require.NoError(t, err)
			var seen []string
			for _, config := range []*rest.Config{theirs, ours} {
				client, err := rest.HTTPClientFor(config)
				require.NoError(t, err)
				resp, err := client.Get(s.URL)
				require.NoError(t, err)
				require.NoError(t, resp.Body.Close())
				seen = append(seen, resp.Header.Get("Seen"))
			}
			assert.Contains(t, seen[0], cmp.Or(token, "audience:a"))
			assert.Equal(t, seen[0], seen[1])
		}
	}
}

func TestAPluginsBadOutputIsNotQuoted(t *testing.T) {
	s := startServer(t, "a")
	for body, want := range map[string]string{
		"echo hunter2":                "did not print an ExecCredential",
		"true":                        "did not print an ExecCredential",
		`echo '{"token": "hunter2"}'`: "did not print an ExecCredential",
		strings.Replace(credential(`"token": "hunter2"`), "/v1", "/v1beta1", 1): "did not print an ExecCredential",
		credential(""): "neither a token nor a certificate",
		credential(`"clientCertificateData": "hunter2"`):                             "only one of a certificate and its key",
		credential(`"clientCertificateData": "hunter2", "clientKeyData": "hunter2"`): "cannot be used",
	} {
		plugin, _ := script(t, body)
		_, err := connect(t, Settings{Server: s.URL, CACert: s.ca, Exec: plugin})()
		require.ErrorContains(t, err, want, body)
		assert.NotContains(t, err.Error(), "hunter2")
	}
	user := fmt.Sprintf("{exec: {apiVersion: %s, command: no-such-login, installHint: Ask the platform team.}}", execV1)
	_, err := connect(t, Settings{YAML: s.kubeconfig(user)})()
	assert.ErrorContains(t, err, "no-such-login is not installed\nAsk the platform team.")
}

func TestRedact(t *testing.T) {
	secrets := secretsIn(
		[]string{"login", "get-token", "--client-secret", "first-one", "--password=second-one", "--profile", "production"},
		[]string{"API_TOKEN=third-one", "USE_TOKEN=true", "REGION=eu-west-1"})
	for text, want := range map[string]string{
		"cannot get token: session expired":                      "",
		"UnauthorizedException: true for production, eu-west-1":  "",
		"visit https://login.example.com:8443/device to sign in": "",
		"first-one, second-one, third-one":                       "(sensitive), (sensitive), (sensitive)",
		"Authorization: Bearer abc":                              "Authorization: Bearer (sensitive)",
		`{"refresh_token": "abc", "expires": 1}`:                 `{"refresh_token": "(sensitive)", "expires": 1}`,
		"POST /login?client_secret=abc&scope=a":                  "POST /login?client_secret=(sensitive)&scope=a",
		"via http://me:abc@proxy":                                "via http://me:(sensitive)@proxy",
		"token eyJhbGciOiJSUzI1NiJ9.e30.c2ln has expired":        "token (sensitive) has expired",
		"token 123e4567-e89b-12d3-a456-426614174000":             "token (sensitive)",
	} {
		assert.Equal(t, cmp.Or(want, text), redact(text, secrets))
	}
}
