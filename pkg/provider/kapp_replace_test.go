package provider

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/helm"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/render"
)

func TestAReplacementMustFindItsData(t *testing.T) {
	block := func(name string, byDefault bool) []render.Release {
		return []render.Release{{Release: helm.Release{Name: name}, DefaultName: byDefault}}
	}
	deployedAs := func(name string) []render.Deployed {
		return []render.Deployed{{ReleaseID: render.ReleaseID{Name: name}, DefaultName: true}}
	}
	here := ledger.Record{Namespace: "shop", Name: "store"}
	for name, c := range map[string]struct {
		before   ledger.Record
		deployed []render.Deployed
		blocks   []render.Release
		refusal  string
	}{
		"the same app":                {before: here, deployed: deployedAs("store"), blocks: block("store", true)},
		"an app with no record":       {},
		"a new name":                  {before: ledger.Record{Namespace: "shop", Name: "db"}, refusal: "apply the rename first"},
		"a new namespace":             {before: ledger.Record{Namespace: "old", Name: "store"}, refusal: "apply the rename first"},
		"a release of the old name":   {before: here, deployed: deployedAs("db"), blocks: block("store", true), refusal: `set name = "db"`},
		"that release, named":         {before: here, deployed: deployedAs("db"), blocks: block("db", false)},
		"that release, being dropped": {before: here, deployed: deployedAs("db")},
	} {
		t.Run(name, func(t *testing.T) {
			config := &kappConfig{app: record.App{Namespace: "shop", Name: "store"}, sources: render.Sources{Releases: c.blocks}}
			if err := config.checkSuccession(c.before, c.deployed); c.refusal == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, c.refusal)
			}
		})
	}
}
