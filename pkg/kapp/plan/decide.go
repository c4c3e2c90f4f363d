package plan

import (
	"context"

	ctldiff "carvel.dev/kapp/pkg/kapp/diff"
	ctlres "carvel.dev/kapp/pkg/kapp/resources"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ready"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Reconsider decides an upsert again, for an object that has turned out to be live, or nil.
func (cs *ChangeSet) Reconsider(ctx context.Context, c Change, live object.Object) (Change, error) {
	c.Live, c.Manifest = live, c.Manifest.Copy()
	err := cs.decide(ctx, &c)
	return c, err
}

// decide sets a change's operation from its manifest and its live object.
func (cs *ChangeSet) decide(ctx context.Context, c *Change) (err error) {
	if c.Before != nil && c.Before.Role == ledger.Patch && !c.Manifest.IsPatch() {
		// A patch gave the app no right to the rest of the object.
		c.Before = nil
	}
	switch annotations := c.Manifest.Annotations(); {
	case c.Manifest.IsPatch():
		return cs.decidePatch(c)
	case c.Item.Hook != nil && c.Event == "":
		c.Entry.Role, c.Entry.Expires, c.Entry.Observed, c.Op = ledger.Hook, false, ledger.Fingerprint{}, Skip
		return nil
	case annotations.Has(object.Noop):
		c.Entry.Role, c.Op = ledger.Unmanaged, Skip
		return nil
	case annotations.Has(object.Exists) && c.Live == nil:
		c.Entry.Role, c.Op = ledger.Awaited, Await
		return nil
	case annotations.Has(object.Exists):
		c.Entry.Role, c.Op = ledger.Awaited, Keep
		return nil
	}
	if c.Entry.Role, err = cs.claim(c); err != nil {
		return err
	}
	cs.fitWorkload(c)
	cs.fitService(c)
	if !c.Item.Versioned() {
		if _, err := renew(c.Manifest, c.Live); err != nil {
			return err
		}
	}
	c.Entry.Applied = cs.next.Digest(ledger.Fold(c.Manifest))
	if cs.hasExpired(c) {
		c.Op, c.Live, c.Entry.Expires = Keep, nil, true
		return nil
	}
	if c.Op, err = cs.operation(ctx, c); err != nil {
		return err
	}
	switch {
	case c.Op != Keep && !cs.allows(c):
		// What was not applied must not be remembered as applied.
		c.Entry.Role, c.Entry.Applied, c.Op = ledger.Unmanaged, "", Skip
	case c.Op == Keep:
		if c.Entry.Observed.IsZero() || !c.remembered() {
			*c = cs.Written(*c, c.Live)
		}
		c.Entry.Expires = ready.Expires(c.Live)
	}
	return nil
}

func (cs *ChangeSet) allows(c *Change) bool {
	if c.Op == Create {
		return cs.Options.Allows(nil, c.Manifest)
	}
	return cs.Options.Allows(c.Live, c.Manifest)
}

// hasExpired reports whether the object is a Job that has done its work, and is gone or going.
func (cs *ChangeSet) hasExpired(c *Change) bool {
	return c.sameRevision() && (c.Live == nil && c.Before.Expires && !cs.moved || c.Live.Terminating() && ready.Expires(c.Live))
}

func (cs *ChangeSet) operation(ctx context.Context, c *Change) (Op, error) {
	switch {
	case c.Live == nil || c.Live.Terminating():
		return Create, nil
	case c.Entry.Role == ledger.Guest:
		return cs.guestOperation(ctx, c)
	case c.Event != "":
		return cs.hookOperation(c), nil
	case cs.runsAgain(*c):
		return Update, nil
	case c.Before != nil && !c.sameRevision() && c.Entry.Reclaimed != "", !cs.sameManifest(c), cs.keyLost && c.Before != nil && cs.Strategy(*c) != bundle.AlwaysReplace:
		return Update, nil
	}
	if c.remembered() && len(cs.learnable(c.Before)) > 0 {
		return Update, nil
	}
	if drifted, err := cs.drifted(ctx, *c); err != nil || len(drifted) > 0 {
		return Update, err
	}
	return Keep, nil
}

// sameManifest reports whether the live object was deployed from the manifest that the change has.
func (cs *ChangeSet) sameManifest(c *Change) bool {
	if c.remembered() {
		return true
	}
	// The object may be from a run that failed, or from the kapp program.
	if deployed := c.Live.LastDeployed(); deployed != nil && cs.label.On(c.Live.Labels()) && cs.next.Digest(ledger.Fold(deployed)) == c.Entry.Applied {
		return true
	}
	// A replacement destroys the object, so it needs a change that the plan showed.
	renewed := c.Manifest.Annotations()[object.LastRenewed] != c.Live.Annotations()[object.LastRenewed]
	return cs.Strategy(*c) == bundle.AlwaysReplace && c.sameRevision() && c.sameObject() && !renewed
}

// drifted returns where a change's live object differs from the manifest that it was deployed from.
func (cs *ChangeSet) drifted(ctx context.Context, c Change) ([]fieldpath.Path, error) {
	baseline := c.Entry
	baseline.Ref = c.Ref
	if !c.remembered() {
		baseline.Observed = ledger.Fingerprint{}
	}
	if !cs.sameManifest(&c) && c.Before != nil && c.Before.Role == ledger.Owned && !c.Before.Manifest.IsZero() {
		baseline = *c.Before
	}
	return cs.drift(ctx, &baseline, c.Live)
}

// Strategy returns how a change's object is updated. What is not the app's is never replaced.
func (cs *ChangeSet) Strategy(c Change) bundle.UpdateStrategy {
	if c.Entry.Role == ledger.Guest || c.IsPatch() {
		return ""
	}
	if c.Event != "" {
		return hookStrategy(c)
	}
	if cs.runsAgain(c) {
		return bundle.AlwaysReplace
	}
	strategy := cs.Options.StrategyFor(c.Manifest)
	if c.Live != nil && !cs.label.On(c.Live.Labels()) {
		return cs.takingStrategy(c, strategy)
	}
	return strategy
}

// runsAgain reports whether the object is a Job or a Pod of the app's that failed earlier, and would fail this deploy too.
func (cs *ChangeSet) runsAgain(c Change) bool {
	return ready.HasFailed(c.Live) && cs.isOurs(c.Live) && cs.Awaits(c.Manifest) && cs.Options.StrategyFor(c.Manifest) != bundle.Skip
}

// renew stamps a manifest with kapp's renewal time, and reports whether that is a new one.
func renew(manifest, live object.Object) (due bool, err error) {
	if !manifest.Annotations().Has(object.RenewDuration) || live == nil {
		return false, nil
	}
	err = ctldiff.NewRenewableResources([]ctlres.Resource{live.Resource()}, []ctlres.Resource{manifest.Resource()}).Prepare()
	return manifest.Annotations().Text(object.LastRenewed) != live.Annotations().Text(object.LastRenewed), err
}
