package plan

import (
	"context"
	"maps"

	ctlres "carvel.dev/kapp/pkg/kapp/resources"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Body returns what a create or an update sends. A guest gets none of kapp's labels or history.
func (cs *ChangeSet) Body(ctx context.Context, c Change) (object.Object, error) {
	body, err := cs.Content(ctx, c)
	if err != nil || c.Entry.Role == ledger.Guest {
		return body, err
	}
	return cs.signed(ctx, c, body)
}

// Content is Body without kapp's history, which doubles its size and which a dry run can do without.
func (cs *ChangeSet) Content(ctx context.Context, c Change) (body object.Object, err error) {
	switch {
	case c.IsPatch():
		return cs.patchedBody(c)
	case c.Op == Update:
		body, err = cs.target(ctx, c)
	case c.Entry.Role == ledger.Guest:
		body, err = c.Item.Placed(c.Ref.Namespaced)
	default:
		body = c.Manifest
	}
	if err != nil || c.Entry.Role == ledger.Guest {
		return body, err
	}
	if c.Op == Update {
		body = cs.handedOver(c, body)
	}
	return body, nil
}

// Replacement returns what is created in place of an object that cannot be updated.
func (cs *ChangeSet) Replacement(ctx context.Context, c Change) (object.Object, error) {
	body := maps.Clone(c.Manifest)
	if body.GroupKind() == object.Secret {
		// It keeps the keys that an update would keep.
		target, err := cs.target(ctx, c)
		if err != nil {
			return nil, err
		}
		body["data"] = target["data"]
		delete(body, "stringData")
	}
	c.Live = nil
	return cs.signed(ctx, c, body)
}

// signed returns the object with the annotations by which kapp knows what it deployed.
func (cs *ChangeSet) signed(ctx context.Context, c Change, body object.Object) (object.Object, error) {
	body = withoutIdentity(body)
	if err := ctlres.NewIdentityAnnotation(body.Resource()).AddMod().Apply(body.Resource()); err != nil {
		return nil, err
	}
	return body, cs.addHistory(ctx, c, body)
}
