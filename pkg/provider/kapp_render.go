package provider

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/helm"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/render"
)

// rendering is an app's sources, rendered and parsed.
type rendering struct {
	*render.Result
	bundle *bundle.Bundle
}

func (r *rendering) addSecretsTo(req *kapp.Request) {
	req.Sensitive, req.MadeUp, req.Masked = r.Sensitive, r.MadeUp, r.Masked
}

func (c *kappConfig) vault() object.Ref {
	return render.VaultOf(cmp.Or(c.deploy.RecordNamespace, c.app.Namespace), c.app.Name)
}

// render spares the parsing if the text is that of an earlier rendering, which may be nil.
func (c *kappConfig) render(ctx context.Context, in inputs, mode render.Mode, cluster helm.Cluster, prior *ledger.Ledger, earlier *rendering) (*rendering, error) {
	req := render.Request{Mode: mode, Cluster: cluster, Vault: c.vault(), Conceal: c.spec.ShowValues || c.diff.Lines}
	var err error
	if req.Files, err = c.manifests(in); err != nil {
		return nil, err
	}
	if req.Memory, err = render.Remembered(prior); err != nil {
		return nil, err
	}
	if prior != nil {
		req.Label = prior.Label
	}
	if earlier != nil {
		req.Earlier = earlier.Result
	}
	result, err := in.sources.Render(ctx, req)
	if err != nil {
		return nil, err
	}
	if earlier != nil && reflect.DeepEqual(earlier.Parts, result.Parts) {
		return &rendering{result, earlier.bundle}, nil
	}
	b, err := c.parse(ctx, bundle.Spec{Rendered: result.Parts})
	if err != nil {
		return nil, result.Hide(err)
	}
	b.Warnings = append(b.Warnings, result.Warnings...)
	return &rendering{result, b}, nil
}

// renderForDeploy renders with the live cluster, and completes the request. It returns what the ledger is to remember.
func (c kappCall) renderForDeploy(ctx context.Context, in inputs, req *kapp.Request) (_ render.Memory, err error) {
	if req.Prior, err = c.readHelmRelease(ctx); err != nil {
		return render.Memory{}, err
	}
	before, err := render.Remembered(req.Prior)
	if err != nil || c.config.sources.Empty() && before.Encode() == nil {
		return render.Memory{}, err
	}
	cluster := c.client.ForCharts(time.Now())
	r, err := c.config.render(ctx, in, render.Apply, cluster, req.Prior, in.planned)
	if err != nil {
		return render.Memory{}, err
	}
	if in.planned != nil && c.prior != nil && before.FromHelm.Name == "" {
		if unplanned := intersection(missing(in.planned.bundle, r.bundle), c.prior); len(unplanned) > 0 {
			return render.Memory{}, fmt.Errorf("nothing was changed, because the cluster now makes a chart leave out objects that the plan kept: %s; plan again",
				strings.Join(unplanned, ", "))
		}
	}
	req.Bundle, req.Charts.Vault = r.bundle, r.Vault
	r.addSecretsTo(req)
	if before.Vault.Name != "" && before.Vault != r.Memory.Vault {
		req.Charts.Obsolete = append(req.Charts.Obsolete, before.Vault)
	}
	if err = takeOverFromHelm(ctx, req); err == nil && before.FromHelm.Name != "" {
		err = c.retireHelmRelease(ctx, cluster, before.FromHelm, req)
	}
	return r.Memory, err
}

// missing returns the objects of one bundle that another lacks.
func missing(from, in *bundle.Bundle) (ids []object.ID) {
	named := map[string][]object.ID{}
	for _, item := range in.Items {
		named[item.ID.Name] = append(named[item.ID.Name], item.ID)
	}
	for _, item := range from.Items {
		if !slices.ContainsFunc(named[item.ID.Name], func(other object.ID) bool { return sameObject(item.ID, other) }) {
			ids = append(ids, item.ID)
		}
	}
	return ids
}

// sameObject allows for an item of a custom kind, which has a namespace until it is known that its kind has none.
func sameObject(a, b object.ID) bool {
	return a.Name == b.Name && a.GroupKind == b.GroupKind && (a.Namespace == b.Namespace || a.Namespace == "" || b.Namespace == "")
}

// intersection returns the keys of the entries that stand for one of the objects.
func intersection(ids []object.ID, l *ledger.Ledger) (keys []string) {
	for _, entry := range l.Entries {
		if slices.ContainsFunc(ids, func(id object.ID) bool { return sameObject(id, entry.Ref.ID()) }) {
			keys = append(keys, entry.Key)
		}
	}
	return keys
}

// forgetCharts has a destroy delete the vault.
func (c kappCall) forgetCharts(req *kapp.Request) error {
	memory, err := render.Remembered(c.prior)
	switch {
	case memory.FromHelm.Name != "":
		return fmt.Errorf("the Helm release %s has not been taken over yet: apply first, or remove it with `helm uninstall` and `terraform state rm`", memory.FromHelm.Name)
	case req.Replacing:
		// The data that stays opens only with the passwords that it was made with.
	case memory.Vault.Name != "":
		req.Charts.Obsolete = []object.Ref{memory.Vault}
	case len(memory.Releases) > 0, c.prior != nil && c.prior.Input == "" && c.config.app.HasRecord():
		// State does not know of one that a failed update made, nor of an imported app's.
		req.Charts.Obsolete = []object.Ref{c.config.vault()}
	}
	return err
}
