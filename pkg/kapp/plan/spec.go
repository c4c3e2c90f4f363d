// Package plan decides what happens to an app: what is its own, what has drifted, what is pruned and what
// must stay. It is a function from values to values, and sends no request.
//
// kapp's packages give the meaning of labels, rebase rules and versions. A context is passed only for the
// lock around Starlark, in which rebase rules can be written.
package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ready"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Spec is what is asked of an app. A refresh and a destroy need only its first fields.
type Spec struct {
	App record.App
	// Prior is what state remembers. It is nil for a new app, an import or a v0.11 state, and is not changed.
	Prior   *ledger.Ledger
	Options bundle.Options
	// Bundle is the app to deploy. In a refresh, it is the app as a v0.11 state has it, if that can still be read.
	Bundle *bundle.Bundle
	Fresh  Fresh

	ShowValues, ForceDestroy bool
	// Replacing says that a create follows this destroy, which therefore spares data and its passwords.
	Replacing bool
	// New says that Terraform is creating the resource, so an app of its name is not yet known to be its own.
	New                                        bool
	Adopt, CreateNamespace, AllowUnknownFields bool
	// AdoptFrom names the apps whose objects may be taken, and what they left.
	AdoptFrom []record.App
	// WriteOnly keeps all that derives from the manifests' content out of the ledger's readable part.
	WriteOnly       bool
	RestartTriggers map[string]string
	WaitFor         []WaitFor
	Charts          Charts
	// Input is all that the bundle was made from. Its digest lets a later plan skip parsing.
	Input [][]byte

	// relabelled says that Renamed has given the app another label.
	relabelled bool
}

// Fresh holds the values that a plan may have to make up.
type Fresh struct {
	Label                object.Label
	Salt, Nonce, SealKey string
}

// RecordNamespace is where the configuration wants the app's record.
func (s Spec) RecordNamespace() string { return cmp.Or(s.Options.RecordNamespace, s.App.Namespace) }

// Known returns Prior, or an empty ledger.
func (s Spec) Known() *ledger.Ledger { return cmp.Or(s.Prior, &ledger.Ledger{Salt: s.Fresh.Salt}) }

// Label returns the app's label, given its record if that is known. It is empty for an app that does not exist.
func (s Spec) Label(found *record.Record) object.Label {
	label, byLabel := s.App.Label()
	switch {
	case byLabel:
		return label
	case s.Prior == nil && found != nil:
		return found.Label()
	}
	return s.Known().Label
}

// Renamed returns the spec with the label in state that the app's name calls for. Only a change to, from or
// between names of the form label:key=value needs another. It is the same at each attempt, should one fail.
func (s Spec) Renamed() Spec {
	label, byLabel := s.App.Label()
	if s.Prior == nil || byLabel && label == s.Prior.Label || !byLabel && s.Prior.Record.Name != "" {
		return s
	}
	if !byLabel {
		label = object.Label{Key: object.AppLabel, Value: fmt.Sprintf("%x", s.Prior.Digest("label"))}
	}
	s.Prior, s.relabelled = s.Prior.Clone(), true
	s.Prior.Label, s.Prior.FormerLabel = label, s.Prior.Label
	return s
}

// Key returns the name under which messages and `objects` know an object.
func (s Spec) Key(id object.ID) string { return id.Key(s.App.Namespace) }

// WaitFor is a goal for some objects, awaited once all are applied.
type WaitFor struct {
	bundle.Selector
	ready.Goal
}

// Matches reports whether the rule is for an object. Without a kind, it is for custom resources.
func (w WaitFor) Matches(id object.ID) bool {
	return w.Selector.Matches(id) && (w.Kind != "" || !object.BuiltIn(id.GroupKind))
}

// Check reports a rule that can never apply. One with a name may be for an object that a controller makes.
func (w WaitFor) Check(b *bundle.Bundle) error {
	if w.Kind != "" && w.Name == "" && !slices.ContainsFunc(b.Items, func(item *bundle.Item) bool { return w.Matches(item.ID) }) {
		return fmt.Errorf("wait_for %s matches no object of the app; to wait for another object, give its name", w.Selector)
	}
	return nil
}

// Warning is something that the user should know. Those of one summary are shown together.
type Warning struct{ Summary, Detail string }

// RefusalError is an error that the user has to resolve, as opposed to one of the cluster's.
type RefusalError struct {
	Reason string
	// Objects holds, by key, what is wrong with each object that the refusal is about.
	Objects map[string]string
}

func (r *RefusalError) Error() string { return r.Reason }

func refusef(format string, args ...any) error {
	return &RefusalError{Reason: fmt.Sprintf(format, args...)}
}
