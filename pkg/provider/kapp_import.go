package provider

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
)

// contextMark ends the app's id in that of an import. No namespace or app name has one, while a context's may.
const contextMark = "@"

// parseImportID reads "namespace/app" or "namespace/app@context".
func parseImportID(id string) (_ record.App, kubeContext string, _ error) {
	appID, kubeContext, named := strings.Cut(id, contextMark)
	if named && kubeContext == "" || !strings.Contains(appID, "/") {
		return record.App{}, "", fmt.Errorf("%q is not of the form namespace/app or namespace/app@context", id)
	}
	app, err := record.ParseID(appID)
	return app, kubeContext, err
}

func importKapp(_ context.Context, d *schema.ResourceData, _ any) ([]*schema.ResourceData, error) {
	app, kubeContext, err := parseImportID(d.Id())
	if err != nil {
		return nil, err
	}
	d.SetId(app.String())
	if kubeContext != "" {
		err = d.Set("kubeconfig", []any{map[string]any{"context": kubeContext}})
	}
	return []*schema.ResourceData{d}, errors.Join(err, d.Set("app", app.Name), d.Set("namespace", app.Namespace), d.Set("debug_logs", false))
}

// trimImportedBlock rids an import's kubeconfig block of the empty values that the SDK fills in.
// OpenTofu would generate those as arguments, and an empty source is refused.
func (c kappCall) trimImportedBlock(d *schema.ResourceData) {
	state := block{d.GetRawState()}
	if c.prior != nil || d.Id() == "" || !readConnection(state).onlyContext() {
		return
	}
	fields := state.single("kubeconfig").AsValueMap()
	for name, value := range fields {
		if name != "context" && value.Type().IsPrimitiveType() {
			fields[name] = cty.NullVal(value.Type())
		}
	}
	c.overrides["kubeconfig"] = cty.ListVal([]cty.Value{cty.ObjectVal(fields)})
}

// awaitsManifests reports whether the resource is as an import generated it. That leaves the manifests out,
// because the cluster's copies hold the values of Secrets. No manifests then do not mean no objects.
func (p *kappPlan) awaitsManifests() bool {
	neverDeployed := p.prior != nil && p.prior.Input == ""
	noManifests := p.config.text == "" && len(p.config.files) == 0 && !p.config.spec.WriteOnly && p.config.sources.Empty()
	if !neverDeployed || !noManifests || p.argumentsChange() {
		return false
	}
	p.warn("App "+p.config.title+" has no manifests yet",
		"It is imported, and stays as it is until the resource has its manifests, such as in files or config_yaml.")
	return true
}
