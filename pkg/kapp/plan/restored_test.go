package plan_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/test/plantest"
)

func TestRestoredCopyNeverReachesTheOriginal(t *testing.T) {
	manifests := []string{configMap("x", ""), claim("data")}
	for name, takeOver := range map[string]func(*plantest.App){
		"imported":             func(a *plantest.App) { a.Refresh() },
		"imported and applied": func(a *plantest.App) { a.Refresh(); a.Apply() },
		"adopted":              func(a *plantest.App) { a.Adopt = true; a.Apply().Apply() },
	} {
		for _, recordGone := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, the original's record gone: %t", name, recordGone), func(t *testing.T) {
				c := plantest.NewCluster(t)
				c.App("a", manifests...).Apply()
				for _, live := range c.All() {
					restored := live.Copy()
					restored.Map("metadata")["namespace"] = "copy"
					c.Put("velero", restored)
				}
				if recordGone {
					c.Delete(c.Get("ConfigMap/a"))
				}
				originals := slices.DeleteFunc(c.All(), func(live plan.Live) bool { return live.Namespace() == "copy" })

				a := c.App("a")
				a.App.Namespace, a.ForceDestroy = "copy", true
				assert.Contains(t, refusal(t, a.Manifests(manifests...).Deploy()), "adopt = true")
				takeOver(a)
				require.NoError(t, a.Destroy())
				assert.Equal(t, originals, c.All())
			})
		}
	}
}
