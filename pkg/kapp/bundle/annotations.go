package bundle

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// UpdateStrategy is how an object that exists is changed. The zero value updates it in place.
type UpdateStrategy string

// kapp's other update strategies.
const (
	FallbackOnReplace UpdateStrategy = "fallback-on-replace"
	AlwaysReplace     UpdateStrategy = "always-replace"
	Skip              UpdateStrategy = "skip"
)

// StrategyFor returns an object's update strategy.
func (o Options) StrategyFor(obj object.Object) UpdateStrategy {
	if obj.Annotations().Has(object.UpdateStrategy) {
		return UpdateStrategy(obj.Annotations().Text(object.UpdateStrategy))
	}
	return o.strategy
}

var strategies = map[string][]string{
	object.CreateStrategy: {"fallback-on-update", "fallback-on-update-or-noop"},
	object.UpdateStrategy: {string(FallbackOnReplace), string(AlwaysReplace), string(Skip)},
	object.DeleteStrategy: {"orphan"},
}

// checkAnnotations refuses at plan time what kapp would refuse only at some later update or delete.
func checkAnnotations(manifest object.Object) error {
	annotations := manifest.Annotations()
	for key, known := range strategies {
		if value := annotations.Text(key); value != "" && !slices.Contains(known, value) {
			return fmt.Errorf("the annotation %s must be empty or one of %s", key, strings.Join(known, ", "))
		}
	}
	if annotations.Text(object.Nonce) != "" {
		return fmt.Errorf("the annotation %s must be empty", object.Nonce)
	}
	if _, err := time.ParseDuration(annotations.Text(object.RenewDuration)); err != nil && annotations.Has(object.RenewDuration) {
		return fmt.Errorf("the annotation %s must be a duration such as 24h", object.RenewDuration)
	}
	if annotations.Has(object.Versioned) && (annotations.Has(object.Exists) || annotations.Has(object.Noop)) {
		return fmt.Errorf("the annotation %s cannot go with %s or %s", object.Versioned, object.Exists, object.Noop)
	}
	return nil
}
