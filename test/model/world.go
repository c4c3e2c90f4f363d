package model

import "github.com/carvel-dev/terraform-provider-carvel/pkg/object"

// World is Terraform with its state, and a cluster.
type World interface {
	// Namespaces returns two that exist, and that no one else uses.
	Namespaces() [2]string
	// Plan refreshes, and saves a plan.
	Plan(Config) Plan
	// Apply applies the plan last saved. It returns nil if that succeeds.
	Apply(Trouble) *Failure
	// Objects returns the ConfigMaps, Secrets, claims and Deployments that are not being deleted.
	Objects() []object.Object
	// Write creates an object that has no UID, and otherwise sets its labels.
	Write(manager string, obj object.Object)
	Delete(object.Object)
}

// Forker is a World that can be copied, so that a check can apply without ending what a step left unfinished.
type Forker interface{ Fork() World }

// Plan is what a plan shows.
type Plan struct {
	Empty bool
	// Creates says that a resource is not in state yet.
	Creates bool
	// Leaving holds, by resource, the keys that are shown to leave `objects`.
	Leaving map[string][]string
}

// Trouble is what goes wrong in an apply.
type Trouble struct {
	Kind TroubleKind
	// After is the number of writes that succeed first.
	After int
}

// TroubleKind is how an apply ends early.
type TroubleKind string

// The kinds of trouble.
const (
	None TroubleKind = ""
	// Fail has the cluster refuse every further write.
	Fail TroubleKind = "fail"
	// Kill ends Terraform before it hears the answer to the last write.
	Kill TroubleKind = "kill"
)

// Failure is the error of an apply.
type Failure struct {
	// Resource is the one that the error is about, if it is known.
	Resource string
	Text     string
}
