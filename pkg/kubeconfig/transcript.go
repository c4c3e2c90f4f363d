package kubeconfig

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/scrub"
)

// Bounds on what is kept of a plugin's standard error, and on what is quoted.
const (
	maxTranscript = 1 << 20
	maxMessage    = 2000
)

// transcript collects a plugin's standard error, which can be read while the plugin runs.
type transcript struct {
	mu      sync.Mutex
	text    []byte
	secrets []string
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.text) < maxTranscript {
		t.text = append(t.text, p...)
	}
	return len(p), nil
}

func (t *transcript) hide(secrets ...string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.secrets = append(t.secrets, secrets...)
}

// message returns the end of the text, without credentials.
func (t *transcript) message() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := strings.TrimSpace(redact(string(t.text), t.secrets))
	return strings.ToValidUTF8(text[max(len(text)-maxMessage, 0):], "")
}

const (
	secretName = `(?i)(token|secret|password|passphrase|key)`
	// minSecret keeps a setting such as USE_TOKEN=true from hiding a common word.
	minSecret = 6
)

// secretsIn returns the values of arguments and environment variables whose names suggest a credential.
func secretsIn(args, env []string) (secrets []string) {
	named := regexp.MustCompile(secretName + "$")
	for i, arg := range args[:len(args)-1] {
		if strings.HasPrefix(arg, "-") && named.MatchString(arg) {
			secrets = append(secrets, args[i+1])
		}
	}
	for _, setting := range slices.Concat(args, env) {
		if name, value, _ := strings.Cut(setting, "="); named.MatchString(name) {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

// redact hides the known secrets, and whatever is labelled as a credential or looks like one.
func redact(text string, secrets []string) string {
	known := scrub.NewSet(scrub.Shortest{Value: minSecret, Line: minSecret, InWord: minSecret})
	for _, secret := range secrets {
		known.AddWhole(secret)
	}
	text = known.Hide(text)
	// A bare colon is no label, because of messages such as "cannot get token: session expired".
	labelled := regexp.MustCompile(`(` + secretName + `(=["']?|["']\s*:\s*["'])|bearer |authorization: basic )[^\s"'&]+`)
	text = labelled.ReplaceAllString(text, "${1}"+scrub.Hidden)
	text = regexp.MustCompile(`(://[^\s/:]+:)\S+@`).ReplaceAllString(text, "${1}"+scrub.Hidden+"@")
	random := regexp.MustCompile(`[\w+/.~-]*[[:alnum:]]{16,}[\w+/=.~-]*|[[:xdigit:]-]{32,}`)
	return random.ReplaceAllStringFunc(text, func(word string) string {
		if strings.ContainsAny(word, "0123456789") {
			return scrub.Hidden
		}
		return word
	})
}
