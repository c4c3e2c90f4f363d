package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/go-cty/cty"
	ctyjson "github.com/hashicorp/go-cty/cty/json"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

const objectType = "carvel_object"

// objectArguments is carvel_object without its result, whose type the SDK cannot express.
func objectArguments() *schema.Resource {
	return &schema.Resource{
		Timeouts: &schema.ResourceTimeout{Read: new(defaultReadTimeout)},
		Schema: map[string]*schema.Schema{
			"kind": {
				Type: schema.TypeString, Required: true,
				Description: "The object's kind, as `Kind` or `Kind.group`. It is read in the version that the server prefers.",
			},
			"name": {Type: schema.TypeString, Required: true, Description: "The object's name."},
			"namespace": {
				Type: schema.TypeString, Optional: true,
				Description: "The object's namespace: `default` if unset, and ignored for a kind that has none.",
			},
			"kubeconfig": ownKubeconfigSchema(""),
			"wait_for": {
				Type: schema.TypeList, Optional: true,
				Description: "Wait until the kind is served, the object exists and each block's `condition` or `path` holds. " +
					"With neither, it must be ready by kstatus' conventions. A status from an earlier generation does not count.",
				Elem: &schema.Resource{Schema: goalSchema()},
			},
		},
	}
}

// objectConfig is carvel_object's arguments.
type objectConfig struct {
	lookup     kapp.Lookup
	connection connection
	timeout    time.Duration
}

// readObjectConfig finds no fault with what is not known yet.
func readObjectConfig(b block) (objectConfig, error) {
	c := objectConfig{lookup: kapp.Lookup{Selector: b.selector()}, connection: readConnection(b), timeout: defaultReadTimeout}
	for _, name := range []string{"kind", "name", "namespace"} {
		if value, set := b.get(name); set && value.AsString() == "" {
			return c, fmt.Errorf("%s is empty", name)
		}
	}
	for _, rule := range b.blocks("wait_for") {
		if !rule.IsWhollyKnown() {
			continue
		}
		goal, err := rule.goal()
		if err != nil {
			return c, fmt.Errorf("wait_for %w", err)
		}
		c.lookup.Goals = append(c.lookup.Goals, goal)
	}
	if text := (block{b.GetAttr("timeouts")}).text("read"); text != "" {
		var err error
		if c.timeout, err = parseTimeout("read", text); err != nil {
			return c, err
		}
	}
	return c, checkConnection(b)
}

// read returns the live object as jsondecode would give it.
func (c objectConfig) read(ctx context.Context, provider *providerConfig) (cty.Value, error) {
	client, err := provider.kappClient(c.connection)
	if err != nil {
		return cty.NilVal, err
	}
	patience := readPatience
	if c.lookup.Waits() {
		patience = applyPatience
	}
	ctx, cancel := context.WithTimeout(cluster.WithPatience(ctx, patience), c.timeout)
	defer cancel()
	live, err := client.Get(ctx, c.lookup)
	if failure, typed := errors.AsType[*kapp.Error](err); typed && failure.TimedOut {
		return cty.NilVal, fmt.Errorf("the read timeout of %s ran out: %s", c.timeout, cmp.Or(failure.Reason, "the cluster did not answer"))
	}
	if err != nil {
		return cty.NilVal, err
	}
	return terraformValue(live)
}

func terraformValue(live object.Object) (cty.Value, error) {
	text, err := json.Marshal(live)
	if err != nil {
		return cty.NilVal, err
	}
	var value ctyjson.SimpleJSONValue
	err = value.UnmarshalJSON(text)
	return value.Value, err
}
