package manifest

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

// maxReported keeps a mistake that a template repeats from filling the screen.
const maxReported = 10

// Parse returns the objects in files, in order. Lists are flattened, and
// identical copies of an object count once.
func Parse(ctx context.Context, files []source.File) (objects []Object, warnings []string, err error) {
	objects, warnings, err = readAll(ctx, files, (*reader).objects)
	if err != nil {
		return nil, warnings, err
	}
	objects, err = unique(objects)
	return objects, warnings, err
}

// Value is the content of a document, which need not be a Kubernetes object.
type Value struct {
	// Content holds the same types as Object.Content.
	Content any
	// Place is "file:line".
	Place string
}

// ParseValues reads files as Parse does, but takes any content and leaves
// lists and copies as they are. Null documents are skipped.
func ParseValues(ctx context.Context, files []source.File) (values []Value, warnings []string, err error) {
	return readAll(ctx, files, func(r *reader, content any, n *yaml.Node) ([]Value, error) {
		return []Value{{Content: content, Place: r.document.place(n.Line)}}, nil
	})
}

// readAll reads the documents on all cores, and returns in order what convert makes of them.
func readAll[T any](ctx context.Context, files []source.File, convert func(*reader, any, *yaml.Node) ([]T, error)) ([]T, []string, error) {
	var (
		documents = split(files)
		found     = make([][]T, len(documents))
		warnings  = make([][]string, len(documents))
		aliases   aliasBudget
	)
	errs := parallel.All(ctx, parallel.Cores(), len(documents), func(i int) error {
		r := &reader{document: documents[i], aliases: &aliases}
		err := r.read(func(content any, n *yaml.Node) error {
			some, err := convert(r, content, n)
			found[i] = append(found[i], some...)
			return err
		})
		warnings[i] = r.warnings
		if err != nil {
			return r.withLikelyCause(err)
		}
		return nil
	})
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}

	all := slices.Concat(warnings...)
	if more := len(all) - maxReported; more > 0 {
		all = append(all[:maxReported], fmt.Sprintf("and %d more warnings about repeated keys", more))
	}
	if err := joinFirst(errs); err != nil {
		return nil, all, err
	}
	return slices.Concat(found...), all, nil
}

func unique(objects []Object) ([]Object, error) {
	var errs []error
	// Helm lets one object be a hook for some events, and something else at other times.
	type identity struct {
		object.ID
		hook string
	}
	seen := make(map[identity]int, len(objects))
	kept := objects[:0]
	for _, o := range objects {
		id := identity{o.Content.ID(), o.Content.Annotations().Text(object.HelmHook)}
		at, repeated := seen[id]
		switch {
		case !repeated || o.IsKappConfig():
			seen[id] = len(kept)
			kept = append(kept, o)
		case !reflect.DeepEqual(kept[at].Content, o.Content):
			errs = append(errs, fmt.Errorf("%s: the same object is defined differently at %s; keep one of the two", o.Place, kept[at].Place))
		}
	}
	if err := joinFirst(errs); err != nil {
		return nil, err
	}
	return kept, nil
}

func joinFirst(errs []error) error {
	var failed []error
	for _, err := range errs {
		if err != nil {
			failed = append(failed, err)
		}
	}
	if more := len(failed) - maxReported; more > 0 {
		failed = append(failed[:maxReported], fmt.Errorf("and %d more errors", more))
	}
	return errors.Join(failed...)
}
