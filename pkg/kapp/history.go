package kapp

import (
	"context"
	"encoding/json"
	"maps"
	"reflect"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/defaults"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// kapp keeps two annotations on an object: its manifest, and a checksum of how the server's answer differed
// from that. The checksum is known only after the write, so kapp writes twice. The provider sends a guess
// with the first write, and corrects it only if it was wrong.

// annotationHeadroom is left free for the annotations that controllers add.
const annotationHeadroom = 1024

// addHistory puts both annotations on an object that is about to be written, if they fit.
func (d *deployment) addHistory(ctx context.Context, st *step, obj object.Object) error {
	annotations := obj.Annotations()
	if annotations.Has(object.DisableOriginal) {
		return nil
	}
	original, err := json.Marshal(st.manifest)
	if err != nil {
		return err
	}
	size := len(original) + annotationHeadroom
	for key := range annotations {
		size += len(key) + len(annotations.Text(key))
	}
	if size > apivalidation.TotalAnnotationSizeLimitB {
		return nil
	}
	guess := st.live.Annotations().Text(object.OriginalMD5)
	if guess == "" {
		if guess, err = d.guessChecksum(ctx, st.manifest); err != nil {
			return err
		}
	}
	annotations[object.Original], annotations[object.OriginalMD5] = string(original), guess
	return nil
}

// guessChecksum assumes that the server stores the manifest as it is, unless its defaults are predicted.
func (d *deployment) guessChecksum(ctx context.Context, manifest object.Object) (string, error) {
	if stored := defaults.Apply(manifest.Outline()); stored != nil {
		return d.checksum(ctx, stored, manifest.Outline())
	}
	type look struct {
		kind      schema.GroupVersionKind
		annotated bool
	}
	key := look{manifest.GVK(), manifest.Annotations() != nil}
	if guess, found := d.checksums.Load(key); found {
		return guess.(string), nil
	}
	guess, err := d.checksum(ctx, manifest, manifest)
	d.checksums.Store(key, guess)
	return guess, err
}

func (d *deployment) checksum(ctx context.Context, stored, manifest object.Object) (string, error) {
	// Equal schemas add nothing to the checksum, and kapp would copy them some thirty times.
	if len(d.rules.Documents) == 0 && reflect.DeepEqual(stored.Schemas(), manifest.Schemas()) {
		stored, manifest = stored.Outline(), manifest.Outline()
	}
	difference, err := d.rules.Differ(ctx).NewResourceWithHistory(withoutIdentity(stored).Resource()).CalculateChange(manifest.Resource())
	if err != nil {
		return "", err
	}
	return difference.OpsDiff().MinimalMD5(), nil
}

// recordChecksum corrects the guess.
func (d *deployment) recordChecksum(ctx context.Context, st *step) error {
	if !st.live.Annotations().Has(object.Original) {
		return nil
	}
	checksum, err := d.checksum(ctx, st.live, st.manifest)
	if err != nil || checksum == st.live.Annotations().Text(object.OriginalMD5) {
		return err
	}
	stored, err := d.conn.EditMetadata(ctx, st.ref, cluster.MetadataEdit{UID: st.live.UID(), Annotations: map[string]any{object.OriginalMD5: checksum}})
	switch {
	case cluster.IsNotFound(err):
		// A short Job can finish and expire first. Watching from the first answer still shows how it ended.
		return nil
	case err == nil:
		st.live = stored
	}
	return err
}

// lacksChecksum reports whether an unchanged object still has a wrong guess, as after a run that was killed.
func (d *deployment) lacksChecksum(ctx context.Context, st *step) bool {
	if st.entry.Role != ledger.Owned || !st.live.Annotations().Has(object.Original) || d.remembers(st) {
		return false
	}
	checksum, err := d.checksum(ctx, st.live, st.manifest)
	return err == nil && checksum != st.live.Annotations().Text(object.OriginalMD5)
}

// withoutIdentity returns a live object as kapp's diffing expects it. managedFields are left out too:
// rebasing puts the same ones on both sides.
func withoutIdentity(live object.Object) object.Object {
	annotations := map[string]any{}
	maps.Copy(annotations, live.Annotations())
	delete(annotations, object.Identity)
	metadata := maps.Clone(live.Map("metadata"))
	metadata["annotations"] = annotations
	delete(metadata, "managedFields")
	live = maps.Clone(live)
	live["metadata"] = map[string]any(metadata)
	return live
}
