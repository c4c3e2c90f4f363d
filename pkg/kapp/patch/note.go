package patch

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Note is what all apps have patched in one object, and what was there before. It is an annotation, so that one
// write changes it with the fields: no failure parts the two, and of two apps that race, one has to look again.
// Every released form must stay readable.
type Note struct {
	// Object tells the note from a copy, as a Deployment's controller makes on its ReplicaSets.
	Object string  `json:"object"`
	Fields []Field `json:"fields"`
	// Secret, if set, is the namespace/name of the Secret that has the note with its values.
	Secret string `json:"secret,omitempty"`
}

// Kind is why a note lists a field.
type Kind string

// The kinds. Apps hold the first two, and the others last while a field that is held needs them.
const (
	// Value is set or removed whole.
	Value Kind = ""
	// Member is an element or an empty map that only has to exist.
	Member Kind = "member"
	// Made is a map, a list or an element that was made to hold a patched field.
	Made Kind = "made"
	// Default is what the server added beside a patched field.
	Default Kind = "default"
)

// Field is one place in an object. A nil value is an absent one.
type Field struct {
	Path    Path     `json:"path"`
	Kind    Kind     `json:"kind,omitempty"`
	Holders []Holder `json:"holders,omitempty"`
	// Wanted is the patch's value, Stored what the server made of it, and Was the value that it replaced.
	Wanted any `json:"wanted,omitempty"`
	Stored any `json:"stored,omitempty"`
	Was    any `json:"was,omitempty"`
	// Position is where an element that the patch removed was in its list.
	Position int `json:"position,omitempty"`
	// Claimed marks an element that was made, and in which someone has since set a patched field.
	Claimed bool `json:"claimed,omitempty"`
}

// Holder is an app that patches a field. Its label outlasts a rename, and its name the loss of its record.
type Holder struct {
	App   string `json:"app"`
	Label string `json:"label"`
}

func (f Field) isHeld() bool { return f.Kind == Value || f.Kind == Member }

// isElementFor reports whether this is an element that was made to hold another field.
func (f Field) isElementFor(other Field) bool {
	return f.Kind == Made && f.Path.isElement() && other.Path.within(f.Path)
}

// in returns what counts of the field in an object.
func (f Field) in(obj map[string]any) any {
	value := f.Path.get(obj)
	if f.Kind == Member && value != nil {
		return true
	}
	return value
}

func (f Field) isIntactIn(obj map[string]any) bool { return fieldpath.Equal(f.in(obj), f.Stored) }

func subjectOf(obj object.Object) string {
	return obj.GroupKind().String() + "/" + obj.Namespace() + "/" + obj.Name()
}

func parse(text string, live object.Object) (note Note, _ error) {
	if text == "" {
		return note, nil
	}
	err := kubejson.Unmarshal([]byte(text), &note)
	if err != nil || slices.ContainsFunc(note.Fields, func(f Field) bool { return len(f.Path) == 0 }) {
		return Note{}, fmt.Errorf("its annotation %s is damaged; remove it, which forgets what patches have replaced", object.Patched)
	}
	if note.Object != subjectOf(live) {
		return Note{}, nil
	}
	return note, nil
}

// Read returns an object's note. If that names a Secret, Open gives it its values.
func Read(live object.Object) (Note, error) {
	return parse(live.Annotations().Text(object.Patched), live)
}

// The form of a Secret that holds a note.
const (
	secretPrefix = "carvel-patch-"
	secretKey    = "note.json"
)

// SecretRef returns the address of the note's Secret, if it has one.
func (n Note) SecretRef() (_ object.Ref, found bool) {
	namespace, name, _ := strings.Cut(n.Secret, "/")
	return object.Secrets.Ref(namespace, name), strings.HasPrefix(name, secretPrefix)
}

// Open returns the note that a Secret holds for an object. It is empty if the Secret is gone, or is any other.
func Open(secret, live object.Object) Note {
	text, _ := base64.StdEncoding.DecodeString(secret.Text("data", secretKey))
	note, _ := parse(string(text), live)
	if note.Secret != secret.Namespace()+"/"+secret.Name() {
		return Note{}
	}
	return note
}

// Hiding says where a note's values go, if not into the annotation.
type Hiding struct {
	// Needed says that the object holds secrets.
	Needed bool
	// Namespace is for an object that has none. Suffix makes the Secret's name a new one.
	Namespace, Suffix string
}

// Noted returns the object with its note, and the Secret that has to be made first, or nil. No such Secret is ever
// edited, so whichever one the object names is right for it.
func (t Target) Noted(hiding Hiding) (body, secret object.Object) {
	body = t.copy().Live
	annotations := body.Ensure("metadata", "annotations")
	delete(annotations, object.Patched)
	if len(t.Note.Fields) == 0 {
		if len(annotations) == 0 {
			delete(body.Map("metadata"), "annotations")
		}
		return body, nil
	}
	note := Note{Object: subjectOf(body), Fields: t.Note.Fields}
	// Half of the room is left for the owner's annotations.
	fits := len(object.Encode(annotations))+len(object.Encode(note)) < apivalidation.TotalAnnotationSizeLimitB/2
	if hiding.Needed || t.Note.Secret != "" || !fits {
		secret = newSecret(body, hiding)
		note.Secret = secret.Namespace() + "/" + secret.Name()
		secret["data"] = map[string]any{secretKey: base64.StdEncoding.EncodeToString(object.Encode(note))}
		note.Fields = nil
		for _, f := range t.Note.Fields {
			note.Fields = append(note.Fields, Field{Path: f.Path, Kind: f.Kind, Holders: f.Holders})
		}
	}
	annotations[object.Patched] = object.Canonical(note)
	return body, secret
}

// newSecret returns one that Kubernetes deletes with the patched object.
func newSecret(owner object.Object, hiding Hiding) object.Object {
	namespace := owner.Namespace()
	if namespace == "" {
		namespace = hiding.Namespace
	}
	return object.Object{
		"apiVersion": "v1", "kind": object.Secret.Kind, "type": object.Patched, "immutable": true,
		"metadata": map[string]any{
			"namespace": namespace, "name": secretPrefix + hiding.Suffix,
			"ownerReferences": []any{map[string]any{"apiVersion": owner.APIVersion(), "kind": owner.Kind(), "name": owner.Name(), "uid": owner.UID()}},
		},
	}
}
