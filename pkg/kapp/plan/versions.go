package plan

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	ctlres "carvel.dev/kapp/pkg/kapp/resources"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/merge"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// baseID returns the ID that a versioned object's manifest gives it.
func baseID(live Live) (id object.ID, isVersion bool) {
	id = live.Ref.ID()
	id.Name, isVersion = live.BaseName()
	return id, isVersion
}

func versionOf(name string) int {
	n, _ := strconv.Atoi(name[strings.LastIndex(name, "-")+1:])
	return n
}

// NewestVersions returns, by the IDs of versioned manifests, the version of each that has the highest number.
func NewestVersions(objects Objects) Objects {
	newest := Objects{}
	for _, live := range objects {
		if id, isVersion := baseID(live); isVersion && live.Deployed() && versionOf(live.Name()) > versionOf(newest[id].Name()) {
			newest[id] = live
		}
	}
	return newest
}

// NextVersions returns, by the IDs of versioned manifests, the name that another version of each would get.
func NextVersions(labelled Objects) func(object.ID) string {
	newest := NewestVersions(labelled)
	return func(id object.ID) string { return fmt.Sprintf("%s-ver-%d", id.Name, versionOf(newest[id].Name())+1) }
}

// WantedAs returns the ID under which another app's manifests would have a removal's object. A versioned
// manifest stands for the current version alone, and a workload for the claims that were made for it.
func (cs *ChangeSet) WantedAs(c Change) object.ID {
	if id, isVersion := baseID(Live{Ref: c.Ref, Object: c.Live}); isVersion && cs.owned[c.Live.UID()] {
		return id
	}
	if maker, found := cs.makerOf(c.Live); found {
		return maker
	}
	return c.Ref.ID()
}

// numberVersions names the versioned objects, and points the other manifests at those names.
func (cs *ChangeSet) numberVersions(ctx context.Context) error {
	versioned := map[object.ID]*Change{}
	var manifests []object.Object
	for i, c := range cs.Upserts {
		if c.Item.Versioned() {
			versioned[c.Ref.ID()] = &cs.Upserts[i]
		}
		if !c.Item.Unversioned {
			manifests = append(manifests, c.Manifest)
		}
	}
	if len(versioned) == 0 {
		return nil
	}
	existing, pinned, err := cs.existingVersions(versioned)
	if err != nil {
		return err
	}
	versions, err := cs.Rules.Version(manifests, existing, cs.Rules.Differ(ctx, pinned))
	if err != nil {
		return err
	}
	for id, c := range versioned {
		c.Ref.Name = versions.Current[id]
		c.Manifest.Map("metadata")["name"] = c.Ref.Name
	}
	for id := range versions.Retained {
		if live, own := cs.snapshot.Labelled[id]; own {
			cs.staying = append(cs.staying, cs.stays(live, ledger.Listed))
		}
	}
	return nil
}

// existingVersions returns the versions for kapp to number against, and those of them that must stay current.
func (cs *ChangeSet) existingVersions(versioned map[object.ID]*Change) (existing []object.Object, _ pinnedVersions, _ error) {
	newest := map[object.ID]int{}
	add := func(id object.ID, version object.Object) {
		if i, seen := newest[id]; !seen || versionOf(version.Name()) > versionOf(existing[i].Name()) {
			newest[id] = len(existing)
		}
		existing = append(existing, version)
	}
	standIn := func(c *Change, name string) object.Object {
		version := c.Manifest.Copy()
		version.Map("metadata")["name"] = name
		return version
	}
	for _, live := range cs.snapshot.Labelled.Sorted() {
		if id, isVersion := baseID(live); isVersion && versioned[id] != nil && live.Deployed() {
			add(id, withoutIdentity(live.Object))
		}
	}
	for id, c := range versioned {
		// A current version that someone deleted comes back under the name that workloads refer to.
		if c.sameRevision() && c.Before.BaseName != "" && cs.snapshot.Labelled[c.Before.Ref.ID()].Object == nil {
			add(id, withoutIdentity(standIn(c, c.Before.Ref.Name)))
		}
	}
	// Numbers go on from those of the app that an object comes from.
	for id, others := range NewestVersions(cs.snapshot.Addressed) {
		if i, seen := newest[id]; versioned[id] != nil && (!seen || versionOf(others.Name()) > versionOf(existing[i].Name())) {
			add(id, withoutIdentity(others.Object))
		}
	}
	pinned := pinnedVersions{}
	for id, i := range newest {
		c := versioned[id]
		due, err := renew(c.Manifest, existing[i])
		if err != nil {
			return nil, nil, &ObjectError{Change: *c, Err: err}
		}
		name := existing[i].Name()
		if !due && (c.sameRevision() && c.Before.Ref.Name == name || cs.inherits(*c, existing[i])) {
			pinned[id], existing[i] = true, standIn(c, name)
		}
	}
	return existing, pinned, nil
}

// inherits reports whether a version that state does not have is to be a change's current one: another app or
// a run that failed made it with the same content. So is one that the app may not take, which is then refused.
func (cs *ChangeSet) inherits(c Change, version object.Object) bool {
	c.Live = version
	if c.sameObject() || c.Manifest.Annotations().Has(object.Nonce) {
		return false
	}
	if _, err := cs.claim(&c); err != nil {
		return true
	}
	// Labels differ between apps, and the server adds defaults. It adds no keys to data.
	stored, wanted := object.Object(substance(version)), object.Object(substance(c.Item.Manifest))
	sameKeys := len(stored.Map("data")) == len(wanted.Map("data")) && len(stored.Map("binaryData")) == len(wanted.Map("binaryData"))
	holdsConfig := c.Ref.GroupKind() == object.ConfigMap || c.Ref.GroupKind() == object.Secret
	return (holdsConfig || !cs.isOurs(version)) && sameKeys && merge.Covers(map[string]any(stored), map[string]any(wanted))
}

// pinnedVersions is a rebase rule that makes kapp keep the current version of objects whose revision
// the plan left as it was. kapp would take drift, a controller's annotation or an ignored field for a change,
// make a new version, and restart pods or run Jobs that the plan did not name.
type pinnedVersions map[object.ID]bool

func (p pinnedVersions) IsResourceMatching(res ctlres.Resource) bool {
	obj := object.Object(res.UnstructuredObject())
	id := obj.ID()
	base, versioned := obj.BaseName()
	id.Name = base
	return versioned && p[id]
}

func (pinnedVersions) ApplyFromMultiple(res ctlres.Resource, sources map[ctlres.FieldCopyModSource]ctlres.Resource) error {
	res.DeepCopyIntoFrom(sources[ctlres.FieldCopyModSourceExisting])
	return nil
}
