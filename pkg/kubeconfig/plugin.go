package kubeconfig

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/pkg/apis/clientauthentication"
	"k8s.io/client-go/pkg/apis/clientauthentication/install"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd/api"
)

// plugin is a program that speaks Kubernetes' ExecCredential protocol.
type plugin struct {
	*api.ExecConfig
	// anonymous is the connection that the credentials are for.
	anonymous *rest.Config
	decoder   runtime.Decoder
	// info is the request that the program finds in its environment.
	info []byte
}

func newPlugin(config *rest.Config) (*plugin, error) {
	p := &plugin{ExecConfig: config.ExecProvider, anonymous: rest.AnonymousClientConfig(config)}
	if !slices.Contains(execVersions, p.APIVersion) {
		return nil, fmt.Errorf("the apiVersion of an exec plugin must be %s", strings.Join(execVersions, " or "))
	}
	scheme := runtime.NewScheme()
	install.Install(scheme)
	codecs := serializer.NewCodecFactory(scheme)
	p.decoder = codecs.UniversalDecoder()

	// The request never says that it is interactive. The provider shares Terraform's standard input, so a prompt
	// would hang or swallow the answer meant for Terraform.
	var request clientauthentication.ExecCredential
	var err error
	if p.ProvideClusterInfo {
		if request.Spec.Cluster, err = rest.ConfigToExecCluster(config); err != nil {
			return nil, err
		}
	}
	p.info, err = runtime.Encode(codecs.LegacyCodec(schema.FromAPIVersionAndKind(p.APIVersion, "").GroupVersion()), &request)
	return p, err
}

// pluginRun is one run of a plugin.
type pluginRun struct {
	cmd    *exec.Cmd
	stderr transcript
	// discarded means that the server has refused the credentials.
	discarded atomic.Bool
	// stopped is guarded by the execTransport's mutex.
	stopped bool

	// The fields below are set when done is closed.
	done      chan struct{}
	token     string
	transport http.RoundTripper
	expires   time.Time
	err       error
}

// start takes the run before, if there was one, so that its token is not quoted either.
func (p *plugin) start(previous *pluginRun) *pluginRun {
	var stdout bytes.Buffer
	run := &pluginRun{cmd: exec.Command(p.Command, p.Args...), done: make(chan struct{})}
	run.cmd.Stdout, run.cmd.Stderr = &stdout, &run.stderr
	// A browser or an agent that the plugin has started may hold its output open.
	run.cmd.WaitDelay = time.Second
	run.cmd.Env = os.Environ()
	for _, variable := range p.Env {
		run.cmd.Env = append(run.cmd.Env, variable.Name+"="+variable.Value)
	}
	run.cmd.Env = append(run.cmd.Env, "KUBERNETES_EXEC_INFO="+string(p.info))
	run.stderr.hide(secretsIn(run.cmd.Args, run.cmd.Env)...)
	if previous != nil && previous.finished() {
		run.stderr.hide(previous.token)
	}

	err := run.cmd.Start()
	go func() {
		defer close(run.done)
		if err == nil {
			err = run.cmd.Wait()
		}
		if outcome := p.finish(run, stdout.Bytes(), err); outcome != "" {
			run.err, run.expires = run.failure(outcome), time.Now().Add(failureLifetime)
		}
	}()
	return run
}

// finish takes the credentials from a run that has ended, or else says what went wrong.
// It quotes neither the output nor the errors of reading it, which may hold credentials.
func (p *plugin) finish(run *pluginRun, stdout []byte, exit error) (outcome string) {
	var answer clientauthentication.ExecCredential
	_, kind, unreadable := p.decoder.Decode(stdout, nil, &answer)
	status := answer.Status
	if status != nil {
		run.token = status.Token
		run.stderr.hide(status.Token)
	}
	switch {
	case errors.Is(exit, exec.ErrNotFound), errors.Is(exit, fs.ErrNotExist):
		return strings.TrimSpace("is not installed\n" + p.InstallHint)
	case exit != nil && !errors.Is(exit, exec.ErrWaitDelay):
		return fmt.Sprintf("failed (%v)", exit)
	case unreadable != nil || kind.GroupVersion().String() != p.APIVersion:
		return "did not print an ExecCredential of " + p.APIVersion
	case status == nil || status.Token == "" && status.ClientCertificateData == "":
		return "gave neither a token nor a certificate"
	case (status.ClientCertificateData == "") != (status.ClientKeyData == ""):
		return "gave only one of a certificate and its key"
	}

	// client-go shares a connection among transports with the same certificate, so only a new one opens another.
	config := rest.CopyConfig(p.anonymous)
	config.BearerToken, config.CertData, config.KeyData = status.Token, []byte(status.ClientCertificateData), []byte(status.ClientKeyData)
	var err error
	if run.transport, err = rest.TransportFor(config); err != nil {
		return "gave a certificate and a key that cannot be used"
	}
	if status.ExpirationTimestamp != nil {
		run.expires = status.ExpirationTimestamp.Time
	}
	return ""
}

func (r *pluginRun) finished() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

func (r *pluginRun) outdated() bool {
	expired := r.finished() && !r.expires.IsZero() && time.Now().After(r.expires)
	return expired || r.stopped || r.discarded.Load()
}

// stop kills the program alone. In a process group of its own it could not ask for a PIN on the terminal.
func (r *pluginRun) stop() {
	r.stopped = true
	if r.cmd.Process != nil {
		_ = r.cmd.Process.Kill() // It may just have ended.
	}
}

func (r *pluginRun) failure(outcome string) error {
	if message := r.stderr.message(); message != "" {
		outcome += ": " + message
	}
	return fmt.Errorf("the exec plugin %s %s", r.cmd.Args[0], outcome)
}
