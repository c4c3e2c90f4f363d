// Package ledger is what Terraform's private state remembers of an app: which app it is, and for each
// object, fingerprints of its manifest and of what the cluster made of it. It holds no field's value.
package ledger

import (
	"crypto/rand"
	"encoding/json"
	"strconv"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Ledger is stored as JSON. Every released format must stay readable.
type Ledger struct {
	Label object.Label `json:"label"`
	// FormerLabel is on the entries' objects until a deploy has given them Label, and may stay in their selectors.
	FormerLabel object.Label `json:"formerLabel,omitzero"`
	// Owner is the token that the app's record had when this state made or imported it.
	Owner   string  `json:"owner,omitempty"`
	Record  Record  `json:"record"`
	Cluster Cluster `json:"cluster"`

	Salt string `json:"salt"`
	// Input is a digest of all that the entries were planned from.
	Input string `json:"input,omitempty"`
	// Triggers is a digest of restart_triggers, and Restarts counts its changes.
	Triggers string `json:"triggers,omitempty"`
	Restarts int    `json:"restarts,omitempty"`
	// RestartMark is what pod templates carry, if that is not the count alone.
	RestartMark string `json:"restartMark,omitempty"`

	// Config holds kapp's Config documents, which a refresh and a delete have to follow too.
	Config  []object.Object `json:"config,omitempty"`
	Entries []*Entry        `json:"entries"`

	// Extras holds, by UID, the app's objects that have no entry of their own, as a refresh last saw them.
	Extras map[string]Extra `json:"extras,omitempty"`
	// Charts is what the render of the app's charts has to remember.
	Charts json.RawMessage `json:"charts,omitempty"`
	// Sealed holds Config and the entries' details while they are encrypted.
	Sealed []byte `json:"sealed,omitempty"`
}

// Extra is what a plan has said of an object that has no entry of its own.
type Extra string

// The kinds of extra.
const (
	// Listed objects show in `objects`: by themselves, or under the entry that they are a version or a copy of.
	Listed Extra = "listed"
	// Spared objects were kept out of prunes by kapp's flags. Only a destroy deletes them.
	Spared Extra = "spared"
)

// Restart returns the annotation by which restart_triggers roll pods, or "".
func (l *Ledger) Restart() string {
	if l.RestartMark == "" && l.Restarts > 0 {
		return strconv.Itoa(l.Restarts)
	}
	return l.RestartMark
}

// Record says where the app's record is.
type Record struct {
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	UID       string `json:"uid,omitempty"`
}

// Cluster identifies a cluster.
type Cluster struct {
	Server string `json:"server"`
	// UID is that of the kube-system namespace, if the user may read it.
	UID string `json:"uid,omitempty"`
}

// Is reports whether both are the same cluster. An address can change, or pass to a new cluster.
func (c Cluster) Is(other Cluster) bool {
	if c.UID != "" && other.UID != "" {
		return c.UID == other.UID
	}
	return c.Server == other.Server
}

func (c Cluster) String() string {
	if c.UID == "" {
		return c.Server
	}
	return c.Server + " (kube-system UID " + c.UID + ")"
}

// Role is the app's relation to an object.
type Role string

// The roles.
const (
	// Owned objects carry the app's label, and are pruned and deleted with it.
	Owned Role = ""
	// Guest objects were there before the app, and only gain what its manifest sets.
	Guest Role = "borrowed"
	// Awaited objects are made by someone else (kapp.k14s.io/exists).
	Awaited Role = "awaited"
	// Hook entries are written when their event comes, and never compared.
	Hook Role = "hook"
	// Patch entries are some fields of an object that someone else owns.
	Patch Role = "patch"
	// Unmanaged entries are neither written nor compared.
	Unmanaged Role = "unmanaged"
)

// Entry is one object of the app.
type Entry struct {
	Key string `json:"key"`
	// Ref is where the object is. Until its first deploy, only the parts of an ID are set.
	Ref object.Ref `json:"ref"`
	// BaseName is the manifest's name for a versioned object.
	BaseName string `json:"baseName,omitempty"`
	UID      string `json:"uid,omitempty"`
	Role     Role   `json:"role,omitempty"`

	// Events are a hook's, which tell it from another entry for the same object.
	Events   string `json:"events,omitempty"`
	Revision int    `json:"revision"`
	// ChartCRD marks an object from a chart's crds/.
	ChartCRD bool `json:"chartCRD,omitempty"`
	// Expires marks a Job that was seen to succeed, and that Kubernetes then deletes.
	Expires bool `json:"expires,omitempty"`
	// Whole means that the server is known to have dropped no field of the manifest.
	Whole bool `json:"whole,omitempty"`
	// PodsAsFound marks a workload that was taken over, and whose pod template has not changed since.
	PodsAsFound bool `json:"podsAsFound,omitempty"`
	Details
}

// Details are the parts of an entry that tell something of the object's content.
type Details struct {
	// Changed lists the paths that the last revision changed.
	Changed string `json:"changed,omitempty"`
	// Reclaimed lists those of them that the revision stopped ignoring.
	Reclaimed string `json:"reclaimed,omitempty"`
	// Values is the masked object that the plan shows with show_values.
	Values string `json:"values,omitempty"`
	// SecretRevisions holds, by path, the revision in which a secret value last changed, if not the first.
	SecretRevisions map[string]int `json:"secretRevisions,omitempty"`
	Ignored         []string       `json:"ignored,omitempty"`

	// Manifest is unknown for an imported object that has no history annotation.
	Manifest Fingerprint `json:"manifest,omitzero"`
	// Applied is a digest of the manifest with kapp's labels and names.
	Applied string `json:"applied,omitempty"`
	// Observed is the object as the server stored it, defaults and admission included. It is unknown
	// for an imported object that had already drifted.
	Observed Fingerprint `json:"observed,omitzero"`
}

// New returns an empty ledger with a fresh salt.
func New() *Ledger { return &Ledger{Salt: rand.Text()} }

// Clone returns a ledger whose entries can be changed without changing these.
func (l *Ledger) Clone() *Ledger {
	clone := *l
	clone.Entries = make([]*Entry, len(l.Entries))
	for i, entry := range l.Entries {
		clone.Entries[i] = new(*entry)
	}
	return &clone
}

// IgnoredPaths returns the fields that are left to others.
func (e *Entry) IgnoredPaths() []fieldpath.Path {
	var paths []fieldpath.Path
	for _, text := range e.Ignored {
		if path, err := fieldpath.Parse(text); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// InCluster returns the entries that stand for objects to look up.
func (l *Ledger) InCluster() []*Entry {
	var entries []*Entry
	for _, entry := range l.Entries {
		if entry.Role != Unmanaged && entry.Role != Hook && entry.Ref.Resource != "" {
			entries = append(entries, entry)
		}
	}
	return entries
}
