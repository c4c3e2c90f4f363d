package apply

import (
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
)

// AnswerOf puts the error of a write into the plan's terms.
func AnswerOf(err error) plan.Answer {
	if err == nil {
		return plan.Answer{}
	}
	return plan.Answer{Objection: objectionOf(err), Text: err.Error()}
}

func objectionOf(err error) plan.Objection {
	invalid, forbidden := apierrors.IsInvalid(err), apierrors.IsForbidden(err)
	switch {
	case cluster.IsDenied(err):
		return plan.Denied
	case cluster.IsUnanswered(err):
		return plan.Unanswered
	case cluster.IsUnknownField(err):
		return plan.UnknownField
	case invalid && cluster.Says(err, "already allocated"):
		return plan.Allocated
	case invalid && cluster.Says(err, "immutable", "may not change", "may not be changed", "cannot change", "updates to", "can not be less than", "must appear in spec.versions"):
		return plan.Immutable
	case invalid, apierrors.IsBadRequest(err) && cluster.Says(err, "cannot be handled as"), apierrors.IsRequestEntityTooLargeError(err):
		return plan.Invalid
	case forbidden && cluster.Says(err, podSecurityRefusal):
		return plan.PodSecurity
	case forbidden && cluster.Says(err, quotaRefusal):
		return plan.OverQuota
	case forbidden && cluster.Says(err, "cannot create resource", "cannot update resource"):
		return plan.Unauthorized
	case cluster.IsNotFound(err) && strings.HasPrefix(err.Error(), "namespaces "):
		return plan.NoNamespace
	}
	return plan.Inconclusive
}

// What the server and the scheduler say when they turn a pod away, in errors, conditions and events alike.
const (
	podSecurityRefusal = "violates PodSecurity"
	quotaRefusal       = "exceeded quota"
)

var placeRefusals = []string{"didn't have free ports", "Multi-Attach error", "ReadWriteOncePod access mode"}
