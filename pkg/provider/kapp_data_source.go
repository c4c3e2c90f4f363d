package provider

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
)

func kappDataSource() *schema.Resource {
	return &schema.Resource{
		Description: "Reads the status of a kapp app, whoever deployed it. No spec or data is exposed. " +
			"Objects are keyed `Kind/name`, or `Kind/namespace/name` outside the app's namespace.",
		ReadContext: inspectKapp,
		Timeouts:    &schema.ResourceTimeout{Read: new(defaultReadTimeout)},
		Schema: map[string]*schema.Schema{
			"app": {Type: schema.TypeString, Required: true, ValidateDiagFunc: checkedBy(record.ValidateName), Description: "The app's name."},
			"namespace": {
				Type: schema.TypeString, Required: true, ValidateDiagFunc: checkedBy(record.ValidateNamespace),
				Description: "The namespace of the app's record.",
			},
			"kubeconfig": ownKubeconfigSchema(""),
			"ready": {
				Type: schema.TypeBool, Computed: true,
				Description: "Whether the app's last change succeeded and each of its objects is ready by kapp's built-in rules.",
			},
			"addresses": {
				Type: schema.TypeMap, Computed: true, Elem: &schema.Schema{Type: schema.TypeString},
				Description: "The host name or else the IP address of each Service's and Ingress's load balancer, by key.",
			},
			"statuses": {
				Type: schema.TypeMap, Computed: true, Sensitive: true, Elem: &schema.Schema{Type: schema.TypeString},
				Description: "Each object's status as JSON, by key.",
			},
		},
	}
}

func inspectKapp(ctx context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
	config := block{d.GetRawConfig()}
	app := record.App{Namespace: config.text("namespace"), Name: config.text("app")}
	if err := checkConnection(config); err != nil {
		return diag.FromErr(err)
	}
	client, err := configOf(meta).kappClient(readConnection(config))
	if errors.Is(err, errUnknownCluster) {
		return diag.Errorf("Cannot read app %s: %s. Add depends_on with the app's resource, so that it is read during apply.", app, err)
	}
	if err != nil {
		return diag.FromErr(err)
	}
	found, err := client.Inspect(cluster.WithPatience(ctx, readPatience), app)
	if err != nil {
		return diag.Diagnostics{{Severity: diag.Error, Summary: "Cannot read app " + app.String(), Detail: describe(err)}}
	}
	d.SetId(app.String())
	return diag.FromErr(errors.Join(d.Set("ready", found.Ready), d.Set("addresses", found.Addresses), d.Set("statuses", found.Statuses)))
}
