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

// addHistory puts both annotations on an object that is about to be written, if they fit and give no secret away.
func (cs *ChangeSet) addHistory(ctx context.Context, c Change, obj object.Object) error {
	annotations := obj.Annotations()
	if annotations.Has(object.DisableOriginal) || cs.holdsSecrets(c.Manifest) {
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

// holdsSecrets reports whether an object has values that must not stand in an annotation, which kubectl describe prints.
func (a *app) holdsSecrets(obj object.Object) bool {
	return obj.GroupKind() == object.Secret || len(a.Secrets.In(obj)) > 0
}

// Corrections returns the annotations to set on a change's live object, with nil for those to remove: a history
// that holds secrets, as earlier versions and the kapp program write it, or a wrong guess at the checksum.
func (cs *ChangeSet) Corrections(ctx context.Context, c Change) (map[string]any, error) {
	switch {
	case c.Entry.Role != ledger.Owned || !c.Live.Annotations().Has(object.Original):
		return nil, nil
	case cs.holdsSecrets(c.Live) || cs.holdsSecrets(c.Manifest):
		return map[string]any{object.Original: nil, object.OriginalMD5: nil}, nil
	case c.Manifest == nil || c.Op == Keep && c.remembered():
		return nil, nil
	}
	checksum, err := cs.checksum(ctx, c.Live, c.Manifest)
	if err != nil || checksum == c.Live.Annotations().Text(object.OriginalMD5) {
		return nil, err
	}
	return map[string]any{object.OriginalMD5: checksum}, nil
}

// Staying returns the app's objects that are neither written nor removed, such as older versions.
func (cs *ChangeSet) Staying() []Change { return cs.staying }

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
