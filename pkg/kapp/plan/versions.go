package plan

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	ctlres "carvel.dev/kapp/pkg/kapp/resources"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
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

// NextVersions returns, by the IDs of versioned manifests, the name that another version of each would get.
func NextVersions(labelled Objects) func(object.ID) string {
	newest := map[object.ID]int{}
	for _, live := range labelled {
		if id, isVersion := baseID(live); isVersion && live.Deployed() {
			newest[id] = max(newest[id], versionOf(live.Name()))
		}
	}
	return func(id object.ID) string { return fmt.Sprintf("%s-ver-%d", id.Name, newest[id]+1) }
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
		cs.staying = append(cs.staying, cs.stays(cs.snapshot.Labelled[id], ledger.Listed))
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
	asBefore := func(c *Change) object.Object {
		standIn := c.Manifest.Copy()
		standIn.Map("metadata")["name"] = c.Before.Ref.Name
		return standIn
	}
	for _, live := range cs.snapshot.Labelled.Sorted() {
		if id, isVersion := baseID(live); isVersion && versioned[id] != nil && live.Deployed() {
			add(id, withoutIdentity(live.Object))
		}
	}
	for id, c := range versioned {
		// A current version that someone deleted comes back under the name that workloads refer to.
		if c.sameRevision() && c.Before.BaseName != "" && cs.snapshot.Labelled[c.Before.Ref.ID()].Object == nil {
			add(id, withoutIdentity(asBefore(c)))
		}
	}
	pinned := pinnedVersions{}
	for id, i := range newest {
		c := versioned[id]
		due, err := renew(c.Manifest, existing[i])
		if err != nil {
			return nil, nil, &ObjectError{Change: *c, Err: err}
		}
		if c.sameRevision() && c.Before.Ref.Name == existing[i].Name() && !due {
			pinned[id], existing[i] = true, asBefore(c)
		}
	}
	return existing, pinned, nil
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
