package kapp

import (
	"context"
	"fmt"
	"maps"
	"strconv"
	"strings"

	ctlres "carvel.dev/kapp/pkg/kapp/resources"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// numberVersions names the versioned objects, and points the other manifests at those names.
func (d *deployment) numberVersions(ctx context.Context, labelled inventory) error {
	versioned := map[object.ID]*step{}
	var manifests []object.Object
	for _, st := range d.upserts {
		if st.item.Versioned() {
			versioned[st.ref.ID()] = st
		}
		if !st.item.Unversioned {
			manifests = append(manifests, st.manifest)
		}
	}
	if len(versioned) == 0 {
		return nil
	}

	var existing []object.Object
	newest := map[*step]int{}
	number := func(obj object.Object) int {
		n, _ := strconv.Atoi(obj.Name()[strings.LastIndex(obj.Name(), "-")+1:])
		return n
	}
	labelled = maps.Clone(labelled)
	for _, st := range versioned {
		// A current version that someone deleted comes back under the name that workloads refer to.
		if b := st.before; b != nil && b.BaseName != "" && b.Revision == st.entry.Revision && labelled[b.Ref.ID()].obj == nil {
			standIn := st.manifest.Copy()
			standIn.Map("metadata")["name"] = b.Ref.Name
			labelled[b.Ref.ID()] = found{ref: b.Ref, obj: standIn}
		}
	}
	for _, f := range labelled.sorted() {
		id := f.ref.ID()
		base, isVersion := f.obj.BaseName()
		if id.Name = base; isVersion && versioned[id] != nil && (f.obj.Deployed() || f.obj.UID() == "") {
			if i, seen := newest[versioned[id]]; !seen || number(f.obj) > number(existing[i]) {
				newest[versioned[id]] = len(existing)
			}
			existing = append(existing, withoutIdentity(f.obj))
		}
	}
	pinned := pinnedVersions{}
	for st, i := range newest {
		due, err := renew(st.manifest, existing[i])
		if err != nil {
			return fmt.Errorf("%s: %w", st.key, err)
		}
		if b := st.before; b != nil && b.Revision == st.entry.Revision && b.Ref.Name == existing[i].Name() && !due {
			pinned[st.ref.ID()], existing[i] = true, st.manifest.Copy()
			existing[i].Map("metadata")["name"] = b.Ref.Name
		}
	}

	versions, err := d.rules.Version(manifests, existing, d.rules.Differ(ctx, pinned))
	if err != nil {
		return err
	}
	for id, st := range versioned {
		st.ref.Name = versions.Current[id]
		st.manifest.Map("metadata")["name"] = st.ref.Name
	}
	for id := range versions.Retained {
		d.retained = append(d.retained, labelled[id].ref)
	}
	return nil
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
