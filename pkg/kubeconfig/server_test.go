package kubeconfig

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"math/big"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
)

// server answers with its own name and the caller's credentials.
type server struct {
	*httptest.Server
	name, ca string
}

func startServer(t *testing.T, name string) server {
	s := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		who := req.Header.Get("Authorization")
		if certs := req.TLS.PeerCertificates; len(certs) > 0 {
			who += certs[0].Subject.CommonName
		}
		_, _ = io.WriteString(w, name+": "+who)
	}))
	s.TLS = &tls.Config{ClientAuth: tls.RequestClientCert}
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.StartTLS()
	t.Cleanup(s.Close)
	return server{s, name, encodePEM("CERTIFICATE", s.Certificate().Raw)}
}

// kubeconfig has one context, which is current and named as the server is.
func (s server) kubeconfig(user string) string {
	return fmt.Sprintf(`
current-context: %[1]s
contexts: [{name: %[1]s, context: {cluster: %[1]s, user: %[1]s}}]
clusters: [{name: %[1]s, cluster: {server: %[2]q, certificate-authority-data: %[3]s}}]
users: [{name: %[1]s, user: %[4]s}]
`, s.name, s.URL, base64.StdEncoding.EncodeToString([]byte(s.ca)), user)
}

// isolate hides the developer's clusters, and returns the new home directory.
func isolate(t *testing.T) string {
	for _, variable := range []string{"KUBECONFIG", "KAPP_KUBECONFIG", "KAPP_KUBECONFIG_CONTEXT", hostVariable, portVariable} {
		t.Setenv(variable, "")
	}
	home := t.TempDir()
	t.Setenv("HOME", home)
	return home
}

// connect returns a function that makes a request, each time with the same client.
func connect(t *testing.T, settings Settings) func() (string, error) {
	t.Helper()
	connection, err := settings.Resolve()
	require.NoError(t, err)
	config := connection.Config
	client, err := rest.HTTPClientFor(config)
	require.NoError(t, err)
	t.Cleanup(client.CloseIdleConnections)
	return func() (string, error) {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, config.Host, nil)
		require.NoError(t, err)
		resp, err := client.Do(req)
		if err != nil {
			return "", err
		}
		defer func() { _ = resp.Body.Close() }()
		body, err := io.ReadAll(resp.Body)
		return string(body), err
	}
}

func requireAnswer(t *testing.T, want string, request func() (string, error)) {
	t.Helper()
	got, err := request()
	require.NoError(t, err)
	require.Equal(t, want, got)
}

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func clientCertificate(t *testing.T, name string) (cert, key string) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: name}}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	return encodePEM("CERTIFICATE", certDER), encodePEM("PRIVATE KEY", keyDER)
}

func encodePEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}
