package provider

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kubeconfig"
)

// appKey tells apps of one name apart.
type appKey struct {
	cluster string
	app     record.App
}

// key goes by the kubeconfig block as it is written, so a plan and its apply have the same.
func (c *kappConfig) key() appKey {
	return appKey{cluster: c.connection.settings.Digest(), app: c.app}
}

// place goes by the cluster that connect has found, whichever block names it.
func (c *kappConfig) place() appKey { return appKey{cluster: c.cluster, app: c.app} }

// connect finds an app's client, and notes in its configuration which cluster that is.
func (p *providerConfig) connect(c *kappConfig, toDelete bool) (kapp.Member, error) {
	client, err := p.client(c.connection, toDelete)
	// The same apply may yet write the kubeconfig, or give the provider its settings. The block has to do until then.
	c.cluster, c.title = cmp.Or(client.Cluster, c.key().cluster), c.app.String()
	if err == nil && c.connection.own {
		c.title += " at " + client.Server()
	}
	return client, err
}

// What `objects` says of an app that a refresh could not read. The mark outlasts the plan, so that the
// update is still planned when Terraform plans again during apply.
const (
	markUnknownCluster = "not checked: the cluster is not known until apply"
	markNotRead        = "not checked: it could not be read with the settings in state"
)

// unread answers a refresh that failed. A refresh has only state, so the configuration may hold the very
// settings that would work: a fresh token, a new address, or a block in place of the provider's. An error would
// keep those from ever being applied, and one dead cluster would stop the plans of a whole fleet.
func (c kappCall) unread(d *schema.ResourceData, err error) diag.Diagnostics {
	if c.config == nil {
		return diag.FromErr(err)
	}
	failure := c.config.failure("read", err, "")
	var detail string
	mark := markNotRead
	switch deployed := c.prior != nil; {
	case errors.Is(err, errUnknownCluster):
		mark = markUnknownCluster
		detail = "The provider's cluster settings are not known until apply. An update is planned, which deploys the app if the cluster is a new one."
	case deployed && c.config.connection.own:
		detail = "With the kubeconfig block that state holds: " + failure.Detail + "\n\n" +
			"An update is planned, which uses the block in the configuration and stores it. Drift is not shown until then."
	case deployed && errors.Is(err, kubeconfig.ErrNoSource):
		detail = "The provider no longer names a cluster. An update is planned, which uses the resource's kubeconfig block."
	default:
		failure.Detail += "\n\nState is kept as it was."
		return diag.Diagnostics{failure}
	}
	c.provider.run.noteRefresh(c.config, refreshed{ledger: c.stored})
	objects := block{d.GetRawState()}.textMap("objects")
	objects[plan.AppKey] = mark
	return append(diag.FromErr(d.Set("objects", objects)), diag.Diagnostic{
		Severity: diag.Warning, Summary: "App " + c.config.title + " was not refreshed", Detail: detail,
	})
}

// checkCluster refuses a plan whose apply could not name a cluster. A first plan needs none.
func (p *kappPlan) checkCluster() error {
	_, err := p.provider.settingsFor(p.config.connection)
	unread := block{p.d.GetRawState()}.textMap("objects")[plan.AppKey] == markNotRead
	if errors.Is(err, errNoContexts) || unread && errors.Is(err, kubeconfig.ErrNoSource) {
		return err
	}
	return nil
}

// keepConnection lets a failed update store its kubeconfig block, if that leads to the app's cluster. A destroy
// has only state's credentials, and an app that no update can mend must still be destroyed.
func (c kappCall) keepConnection(ctx context.Context, d *schema.ResourceData) {
	// The update may have used up its own time.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	if c.prior != nil && d.HasChange("kubeconfig") && c.client.Reaches(ctx, c.prior.Cluster) {
		c.overrides["kubeconfig"] = d.GetRawPlan().GetAttr("kubeconfig")
	}
}

// storedSettings is what to add to the error of a destroy.
func (c connection) storedSettings() string {
	if !c.own {
		return ""
	}
	return "\nA destroy uses the kubeconfig block that state holds. If its credentials have expired, apply the resource with fresh ones first. " +
		"If the cluster is gone, forget the app with `terraform state rm`."
}

// importID names the app and its cluster, as far as an import can.
func (c *kappConfig) importID() string {
	if !c.connection.own {
		return c.app.String()
	}
	return c.app.String() + contextMark + cmp.Or(c.connection.settings.Context, "CONTEXT")
}
