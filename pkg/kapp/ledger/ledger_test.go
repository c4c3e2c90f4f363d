package ledger_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

func settings() object.Object {
	return object.Object{"data": map[string]any{"a": "canary", "b": ""}, "ports": []any{map[string]any{"name": "http", "port": int64(80)}}}
}

// sample sets every field that format 1 has.
func sample() *ledger.Ledger {
	l := &ledger.Ledger{
		Label:   object.Label{Key: object.AppLabel, Value: "1"},
		Owner:   "owner",
		Record:  ledger.Record{Namespace: "default", Name: "app", UID: "record-uid"},
		Cluster: ledger.Cluster{Server: "https://cluster.example.com", UID: "cluster-uid"},
		Salt:    "salt", Restarts: 2,
		Config: []object.Object{{"kind": "Config", "minimumRequiredVersion": "0.1.0"}},
	}
	l.Input, l.Triggers = l.DigestBytes([]byte("one"), []byte("two")), l.Digest(map[string]string{"a": "b"})
	fingerprint := l.Fingerprint(settings(), ledger.Fingerprint{})
	l.Entries = []*ledger.Entry{{
		Key: "ConfigMap/settings", Ref: object.ConfigMaps.Ref("default", "settings-ver-3"), BaseName: "settings",
		UID: "uid", Role: ledger.Guest, Revision: 3, Expires: true,
		Details: ledger.Details{
			Changed: "data.a", Values: "{}", SecretRevisions: map[string]int{"data.a": 3}, Ignored: []string{"data.b"},
			Manifest: fingerprint, Applied: l.Digest(settings()), Observed: fingerprint,
		},
	}}
	return l
}

func decode(t *testing.T, data []byte) *ledger.Ledger {
	l, err := ledger.Decode(data)
	require.NoError(t, err)
	return l
}

func TestDecodeReadsWhatEncodeWrote(t *testing.T) {
	assert.Equal(t, sample(), decode(t, sample().Encode()))
}

// Users' states hold these bytes, so the files are never written anew. The sample's digests are computed
// afresh, because a change to them would show every deployed object as changed.
func TestFormat1StaysReadable(t *testing.T) {
	plain, err := os.ReadFile("testdata/format-1.bin")
	require.NoError(t, err)
	assert.Equal(t, sample(), decode(t, plain))

	sealed, err := os.ReadFile("testdata/format-1-sealed.bin")
	require.NoError(t, err)
	l := decode(t, sealed)
	require.True(t, l.Unseal("key"))
	assert.Equal(t, sample(), l)
}

func TestDecodeRefusesANewerOrDamagedLedger(t *testing.T) {
	data := sample().Encode()
	_, err := ledger.Decode(append([]byte{data[0] + 1}, data[1:]...))
	require.ErrorContains(t, err, "newer version")
	for length := 1; length < len(data); length++ {
		_, err := ledger.Decode(data[:length])
		require.ErrorContains(t, err, "damaged")
	}
}

func TestASealedLedgerOpensOnlyWithItsKey(t *testing.T) {
	l := sample()
	l.Seal("key")
	data := l.Encode()

	locked := decode(t, data)
	assert.False(t, locked.Unseal("another key"))
	assert.Empty(t, locked.Config)
	assert.Zero(t, locked.Entries[0].Details)
	assert.Equal(t, sample().Entries[0].Ref, locked.Entries[0].Ref, "pruning and destroying need no key")

	opened := decode(t, data)
	assert.True(t, opened.Unseal("key"))
	assert.Equal(t, sample(), opened)
}

func objects(depth int) *rapid.Generator[map[string]any] {
	value := rapid.SampledFrom([]any{"canary", "#canary", "1", "", int64(1), 1.5, true, nil})
	if depth > 0 {
		value = rapid.OneOf(value, objects(depth-1).AsAny(), rapid.SliceOfN(value, 0, 3).AsAny(), rapid.SliceOfN(objects(depth-1).AsAny(), 0, 3).AsAny())
	}
	return rapid.MapOf(rapid.SampledFrom([]string{"a", "b", "c"}), value)
}

func TestAPrintTellsThePathsOfAChangeAndNoValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := ledger.New()
		before, after := objects(2).Draw(t, "before"), objects(2).Draw(t, "after")
		first, second := l.Fingerprint(before, ledger.Fingerprint{}), l.Fingerprint(after, ledger.Fingerprint{})

		changed := fieldpath.Changed(before, after)
		require.Equal(t, changed, fieldpath.Changed(map[string]any(first.Tree()), map[string]any(second.Tree())))
		require.Equal(t, len(changed) == 0, first.Digest == second.Digest)
		require.NotEqual(t, first.Digest, ledger.New().Digest(before), "the digest is not salted")

		stored, err := json.Marshal(first)
		require.NoError(t, err)
		require.NotContains(t, string(stored), "canary")
	})
}

func TestRestoreTakesOnlyUnchangedValuesFromTheLiveObject(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := ledger.New()
		manifest, live := objects(2).Draw(t, "manifest"), objects(2).Draw(t, "live")
		fingerprint := l.Fingerprint(manifest, ledger.Fingerprint{})

		require.Equal(t, object.Object(manifest), l.Restore(fingerprint, manifest))
		require.Equal(t, fieldpath.Changed(manifest, live), fieldpath.Changed(map[string]any(l.Restore(fingerprint, live)), live))
	})
}

func TestRestoreFindsElementsAmongInsertedOnes(t *testing.T) {
	l := ledger.New()
	manifest := object.Object{"args": []any{"a", "b"}}
	assert.Equal(t, manifest, l.Restore(l.Fingerprint(manifest, ledger.Fingerprint{}), object.Object{"args": []any{"x", "a", "y", "b"}}))
}

func TestAClusterIsKnownByItsUIDBeforeItsAddress(t *testing.T) {
	known := ledger.Cluster{Server: "one", UID: "1"}
	assert.True(t, known.Is(ledger.Cluster{Server: "two", UID: "1"}))
	assert.False(t, known.Is(ledger.Cluster{Server: "one", UID: "2"}))
	assert.True(t, known.Is(ledger.Cluster{Server: "one"}))
	assert.False(t, known.Is(ledger.Cluster{Server: "two"}))
}
