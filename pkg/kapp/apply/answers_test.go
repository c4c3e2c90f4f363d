package apply

import (
	"testing"

	"github.com/stretchr/testify/assert"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
)

func TestTheServersWordsBecomeObjections(t *testing.T) {
	forbidden := func(detail string) error {
		return apierrors.NewInvalid(schema.GroupKind{Kind: "Any"}, "x", field.ErrorList{field.Forbidden(field.NewPath("value"), detail)})
	}
	for err, want := range map[error]plan.Objection{
		forbidden("field is immutable"):                                          plan.Immutable,
		forbidden("may not be changed in an update."):                            plan.Immutable,
		forbidden("may not be used with a selector"):                             plan.Invalid,
		apierrors.NewNotFound(schema.GroupResource{Resource: "namespaces"}, "x"): plan.NoNamespace,
		apierrors.NewNotFound(schema.GroupResource{Resource: "secrets"}, "x"):    plan.Inconclusive,
	} {
		assert.Equal(t, want, AnswerOf(err).Objection, err.Error())
	}
}
