package provider

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/go-cty/cty"
	ctyjson "github.com/hashicorp/go-cty/cty/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kubeconfig"
)

// objectFromJSON gives carvel_object's arguments, with every text "?" unknown.
func objectFromJSON(t *testing.T, text string) block {
	t.Helper()
	value, err := ctyjson.Unmarshal([]byte(text), objectValueType())
	require.NoError(t, err)
	value, err = cty.Transform(value, func(_ cty.Path, value cty.Value) (cty.Value, error) {
		if value.RawEquals(cty.StringVal("?")) {
			return cty.UnknownVal(cty.String), nil
		}
		return value, nil
	})
	require.NoError(t, err)
	return block{value}
}

func TestConnectionTakesOnlyAKubeconfigFromTheProvider(t *testing.T) {
	var (
		file    = providerConfig{kubeconfig: kubeconfig.Settings{ConfigPath: "file", Context: "east"}}
		inline  = providerConfig{kubeconfig: kubeconfig.Settings{Server: "provider.invalid", Token: "t"}}
		unknown = providerConfig{unknown: true}
	)
	for name, c := range map[string]struct {
		provider providerConfig
		blocks   string
		want     kubeconfig.Settings
		err      error
	}{
		"no block":                      {provider: file, want: file.kubeconfig},
		"no block and no provider":      {err: kubeconfig.ErrNoSource},
		"no block, unknown provider":    {provider: unknown, err: errUnknownCluster},
		"a server gets no token":        {provider: inline, blocks: `{"server": "own.invalid"}`, want: kubeconfig.Settings{Server: "own.invalid"}},
		"a file gets no context":        {provider: file, blocks: `{"config_path": "own"}`, want: kubeconfig.Settings{ConfigPath: "own"}},
		"own, unknown provider":         {provider: unknown, blocks: `{"from_env": true}`, want: kubeconfig.Settings{FromEnv: true}},
		"context":                       {provider: file, blocks: `{"context": "west"}`, want: kubeconfig.Settings{ConfigPath: "file", Context: "west"}},
		"context as state has it":       {provider: file, blocks: `{"context": "west", "yaml": "", "insecure": false}`, want: kubeconfig.Settings{ConfigPath: "file", Context: "west"}},
		"context of a server":           {provider: inline, blocks: `{"context": "west"}`, err: errNoContexts},
		"context of nothing":            {blocks: `{"context": "west"}`, err: errNoContexts},
		"context of an unknown":         {provider: unknown, blocks: `{"context": "west"}`, err: errUnknownCluster},
		"unknown context":               {provider: file, blocks: `{"context": "?"}`, err: errUnknownCluster},
		"context beside an unknown one": {provider: file, blocks: `{"context": "west", "yaml": "?"}`, err: errUnknownCluster},
	} {
		settings, err := c.provider.settingsFor(readConnection(objectFromJSON(t, `{"kubeconfig": [`+c.blocks+`]}`)))
		assert.ErrorIs(t, err, c.err, name)
		assert.Equal(t, c.want, settings, name)
	}
}

func TestObjectRefusesBadArguments(t *testing.T) {
	for text, want := range map[string]string{
		`{"kubeconfig": [{}]}`:                                    "names no cluster",
		`{"kubeconfig": [{"context": ""}]}`:                       "names no cluster",
		`{"kubeconfig": [{"context": "a", "token": "hunter2"}]}`:  "names no cluster",
		`{"kubeconfig": [{"context": "a", "yaml": ""}]}`:          "kubeconfig.yaml is empty",
		`{"kubeconfig": [{"context": "a", "yaml": " \n"}]}`:       "kubeconfig.yaml is empty",
		`{"kubeconfig": [{"context": "?", "config_path": ""}]}`:   "kubeconfig.config_path is empty",
		`{"kubeconfig": [{"yaml": "hunter2", "from_env": true}]}`: "kubeconfig.yaml and kubeconfig.from_env each name",
		`{"name": ""}`: "name is empty",
		`{"wait_for": [{"condition": "Ready", "path": "a"}]}`: "only one of",
		`{"wait_for": [{"value": "hunter2"}]}`:                "needs a condition",
		`{"wait_for": [{"path": "a["}]}`:                      "bad path",
		`{"timeouts": {"read": "-1s"}}`:                       "timeouts.read",
	} {
		_, err := readObjectConfig(objectFromJSON(t, text))
		if assert.ErrorContains(t, err, want, text) {
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
	_, err := readObjectConfig(objectFromJSON(t, `{"name": "?", "kubeconfig": [{"server": "?"}], "wait_for": [{"path": "?", "value": "a"}, {}]}`))
	assert.NoError(t, err, "unknown values are checked once they are known")
}

func TestClientsReadAKubeconfigOnceForDeletesAndOnceForTheRest(t *testing.T) {
	path := filepath.Join(t.TempDir(), "kubeconfig")
	p := &providerConfig{kubeconfig: kubeconfig.Settings{ConfigPath: path}, clients: &clients{read: map[reading]kubeconfig.Connection{}}}
	serverAfterWriting := func(server string, toDelete bool) string {
		text := "{current-context: a, contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: {server: '" + server + "'}}]}"
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		client, err := p.client(connection{}, toDelete)
		require.NoError(t, err)
		return client.Server()
	}
	_, err := p.kappClient(connection{})
	require.ErrorContains(t, err, "found no kubeconfig")
	assert.Equal(t, "https://old.invalid", serverAfterWriting("old.invalid", true))
	assert.Equal(t, "https://new.invalid", serverAfterWriting("new.invalid", false))
	assert.Equal(t, "https://new.invalid", serverAfterWriting("other.invalid", false))
}

func TestParseImportID(t *testing.T) {
	for id, want := range map[string][2]string{
		"ns/app":                     {"ns/app", ""},
		"ns/app@me@arn:aws:eks/east": {"ns/app", "me@arn:aws:eks/east"},
		"ns/label:a.com/b=c@east":    {"ns/label:a.com/b=c", "east"},
	} {
		app, kubeContext, err := parseImportID(id)
		require.NoError(t, err, id)
		assert.Equal(t, want, [2]string{app.String(), kubeContext})
	}
	for _, id := range []string{"", "app", "ns/app@", "east@ns/app", "ns/@east"} {
		_, _, err := parseImportID(id)
		assert.Error(t, err, id)
	}
}
