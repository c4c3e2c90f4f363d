package plan_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/test/plantest"
)

// Pods and claims keep the label of the app that their StatefulSet was first deployed by.
func TestGeneratedClaimsAreDestroyedOnlyWithTheirStatefulSet(t *testing.T) {
	db := workload("StatefulSet", "db", "", "")
	for name, tc := range map[string]struct {
		claim string
		flags []string
	}{
		"owned for deletion": {claim: annotated(claim("data-db-0"), object.OwnedForDeletion, "")},
		"--apply-ignored":    {claim: claim("data-db-0"), flags: []string{"--apply-ignored"}},
	} {
		for _, moved := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, moved: %t", name, moved), func(t *testing.T) {
				c := plantest.NewCluster(t)
				a := c.App("a", db).Apply()
				c.Create(operator, labelledAs(tc.claim, c.Get("StatefulSet/db")))
				if moved {
					c.App("b", db).TakesFrom("a").Apply()
					a.Manifests().Apply()
				}
				require.NoError(t, a.Flags(tc.flags...).Destroy())
				assert.Equal(t, moved, c.Get("PersistentVolumeClaim/data-db-0") != nil)
			})
		}
	}
}
