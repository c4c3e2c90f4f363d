package provider

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kubeconfig"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

// connection is what a resource or a data source says of its cluster. The zero value means the provider's.
type connection struct {
	// own means that there is a kubeconfig block, or that there may turn out to be one.
	own bool
	// unknown means that the block depends on something not yet applied. settings is then empty.
	unknown  bool
	settings kubeconfig.Settings
}

func readConnection(resource block) connection {
	if !resource.IsNull() && !resource.GetAttr("kubeconfig").IsWhollyKnown() {
		return connection{own: true, unknown: true}
	}
	if len(resource.blocks("kubeconfig")) == 0 {
		return connection{}
	}
	b := resource.single("kubeconfig")
	settings := kubeconfigSettings(b)
	if settings.YAML = source.Heredoc(b.text("yaml")); settings.YAML != "" {
		settings.YAMLArgument = "kubeconfig.yaml"
	}
	return connection{own: true, settings: settings}
}

func (c connection) onlyContext() bool {
	return c.settings.Context != "" && c.settings == kubeconfig.Settings{Context: c.settings.Context}
}

// checkConnection needs a configuration: state does not tell an empty text from none. An empty source is most
// likely a missing output, and beside a context it would lead to the provider's kubeconfig.
func checkConnection(config block) error {
	for _, name := range []string{"yaml", "config_path", "server"} {
		if value, set := config.single("kubeconfig").get(name); set && strings.TrimSpace(value.AsString()) == "" {
			return fmt.Errorf("kubeconfig.%s is empty; use null to leave it out", name)
		}
	}
	c := readConnection(config)
	if !c.own || c.unknown || c.onlyContext() {
		return nil
	}
	return c.validate()
}

func (c connection) validate() error {
	err := c.settings.Validate()
	if errors.Is(err, kubeconfig.ErrNoSource) {
		return errors.New("the kubeconfig block names no cluster: set one of yaml, from_env, config_path, in_cluster and server, " +
			"or only context. Nothing is merged from the provider's settings")
	}
	return err
}

func validateConnection(_ context.Context, req schema.ValidateResourceConfigFuncRequest, resp *schema.ValidateResourceConfigFuncResponse) {
	if err := checkConnection(block{req.RawConfig}); err != nil {
		resp.Diagnostics = append(resp.Diagnostics, diag.Diagnostic{Severity: diag.Error, Summary: "Invalid cluster settings", Detail: err.Error() + "."})
	}
}

var (
	errUnknownCluster = errors.New("the cluster settings are not known until apply")
	errNoContexts     = errors.New("a kubeconfig block with only a context needs a provider that has a kubeconfig, " +
		"from kubeconfig_yaml, kubeconfig.from_env or kubeconfig.config_path")
)

// settingsFor decides which settings a connection stands for. It does no I/O.
func (p *providerConfig) settingsFor(c connection) (kubeconfig.Settings, error) {
	settings := p.kubeconfig
	switch {
	case c.unknown:
		return kubeconfig.Settings{}, errUnknownCluster
	case c.own && !c.onlyContext():
		return c.settings, c.validate()
	case p.unknown:
		return kubeconfig.Settings{}, errUnknownCluster
	case !c.own:
		return settings, settings.Validate()
	}
	if settings.Context = c.settings.Context; settings.Validate() != nil {
		return kubeconfig.Settings{}, errNoContexts
	}
	return settings, nil
}
