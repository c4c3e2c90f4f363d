package plan

import (
	"context"
	"encoding/json"
	"maps"
	"reflect"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"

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
func (cs *ChangeSet) addHistory(ctx context.Context, c Change, obj object.Object) error {
	annotations := obj.Annotations()
	if annotations.Has(object.DisableOriginal) {
		return nil
	}
	original, err := json.Marshal(c.Manifest)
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
	guess := c.Live.Annotations().Text(object.OriginalMD5)
	if guess == "" {
		if guess, err = cs.guessChecksum(ctx, c.Manifest); err != nil {
			return err
		}
	}
	annotations[object.Original], annotations[object.OriginalMD5] = string(original), guess
	return nil
}

// guessChecksum assumes that the server stores the manifest as it is, unless its defaults are predicted.
func (cs *ChangeSet) guessChecksum(ctx context.Context, manifest object.Object) (string, error) {
	if stored := defaults.Apply(manifest.Outline()); stored != nil {
		return cs.checksum(ctx, stored, manifest.Outline())
	}
	type look struct {
		kind      schema.GroupVersionKind
		annotated bool
	}
	key := look{manifest.GVK(), manifest.Annotations() != nil}
	if guess, found := cs.checksums.Load(key); found {
		return guess.(string), nil
	}
	guess, err := cs.checksum(ctx, manifest, manifest)
	cs.checksums.Store(key, guess)
	return guess, err
}

func (cs *ChangeSet) checksum(ctx context.Context, stored, manifest object.Object) (string, error) {
	// Equal schemas add nothing to the checksum, and kapp would copy them some thirty times.
	if len(cs.Rules.Documents) == 0 && reflect.DeepEqual(stored.Schemas(), manifest.Schemas()) {
		stored, manifest = stored.Outline(), manifest.Outline()
	}
	difference, err := cs.Rules.Differ(ctx).NewResourceWithHistory(withoutIdentity(stored).Resource()).CalculateChange(manifest.Resource())
	if err != nil {
		return "", err
	}
	return difference.OpsDiff().MinimalMD5(), nil
}

// Checksum returns kapp's checksum for a change's live object, if the one that it has is wrong.
func (cs *ChangeSet) Checksum(ctx context.Context, c Change) (string, error) {
	if c.Entry.Role != ledger.Owned || !c.Live.Annotations().Has(object.Original) || c.Op == Keep && c.remembered() {
		return "", nil
	}
	checksum, err := cs.checksum(ctx, c.Live, c.Manifest)
	if checksum == c.Live.Annotations().Text(object.OriginalMD5) {
		return "", err
	}
	return checksum, err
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
