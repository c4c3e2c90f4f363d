package rules

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/starlock"
)

// A rule sees one object, and takes milliseconds.
const (
	ruleTimeLimit = 30 * time.Second
	leastPatience = 2 * time.Second
)

// ytt follows this with a line for each of thousands of calls.
var recursion = regexp.MustCompile(`function (\S+) called recursively`)

// runRule runs a rule that is written in Starlark. One that has run away is not tried on further objects.
func runRule[T any](ctx context.Context, r *Rules, name string, run func() (T, error)) (none T, _ error) {
	name += " of kapp's Config"
	if earlier, ranAway := r.runaways.Load(name); ranAway {
		return none, earlier.(error)
	}
	job := starlock.Job{Name: name, Time: ruleTimeLimit, Memory: starlock.BaseMemory}
	// Otherwise a short timeout would come first, and blame the object.
	if deadline, ok := ctx.Deadline(); ok {
		job.Patience = max(time.Until(deadline)/2, leastPatience)
	}
	result, err := starlock.Run(ctx, job, func() (T, error) {
		// It may have run away on another object while this one waited for its turn.
		if earlier, ranAway := r.runaways.Load(name); ranAway {
			return none, earlier.(error)
		}
		return run()
	})
	if err == nil {
		return result, nil
	}
	if function := recursion.FindStringSubmatch(err.Error()); function != nil {
		err = fmt.Errorf("%s recurses without end, in the function %s", name, function[1])
	} else if _, ranAway := errors.AsType[*starlock.RunawayError](err); !ranAway {
		return none, err
	}
	r.runaways.Store(name, err)
	return none, err
}
