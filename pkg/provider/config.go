package provider

import (
	"context"
	"errors"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kubeconfig"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

// providerConfig is the provider block, as resources receive it.
type providerConfig struct {
	kubeconfig kubeconfig.Settings
	// unknown means that the connection settings depend on something not yet
	// applied. kubeconfig is then empty, so that no other cluster can be reached.
	unknown        bool
	diffOutputFile string
	run            *kappRun
	clients        *clients
}

func configOf(meta any) *providerConfig {
	return meta.(*providerConfig)
}

// configure does no I/O: the cluster, or its kubeconfig, may not exist yet.
func configure(_ context.Context, req schema.ConfigureProviderRequest, resp *schema.ConfigureProviderResponse) {
	raw := req.ResourceData.GetRawConfig()
	kapp := block{raw}.single("kapp")
	config := &providerConfig{unknown: !connectionKnown(raw), diffOutputFile: kapp.text("diff_output_file"), run: newKappRun()}
	config.clients = &clients{read: map[reading]kubeconfig.Connection{}}
	resp.Meta = config
	if config.unknown {
		return
	}

	config.kubeconfig = kubeconfigSettings(kapp.single("kubeconfig"))
	config.kubeconfig.YAML = source.Heredoc(kapp.text("kubeconfig_yaml"))
	if err := config.kubeconfig.Validate(); err != nil && !errors.Is(err, kubeconfig.ErrNoSource) {
		resp.Diagnostics = append(resp.Diagnostics, diag.Diagnostic{
			Severity: diag.Error,
			Summary:  "Invalid cluster settings",
			Detail:   "In the provider's kapp block, " + err.Error() + ".",
		})
	}
}

// connectionKnown looks at the raw configuration because a block reads an
// unknown value as an empty one.
func connectionKnown(config cty.Value) bool {
	if !config.IsKnown() || config.IsNull() {
		return config.IsKnown()
	}
	blocks := config.GetAttr("kapp")
	if !blocks.IsKnown() || blocks.IsNull() {
		return blocks.IsKnown()
	}
	for _, kapp := range blocks.AsValueSlice() {
		if !kapp.IsKnown() || !kapp.GetAttr("kubeconfig").IsWhollyKnown() || !kapp.GetAttr("kubeconfig_yaml").IsKnown() {
			return false
		}
	}
	return true
}

// kubeconfigSettings reads what the provider's kubeconfig block and a resource's have in common.
func kubeconfigSettings(b block) kubeconfig.Settings {
	settings := kubeconfig.Settings{
		FromEnv:       b.flag("from_env"),
		ConfigPath:    b.text("config_path"),
		InCluster:     b.flag("in_cluster"),
		Context:       b.text("context"),
		Server:        b.text("server"),
		CACert:        source.Heredoc(b.text("ca_cert")),
		ClientCert:    source.Heredoc(b.text("client_cert")),
		ClientKey:     source.Heredoc(b.text("client_key")),
		Token:         b.text("token"),
		Username:      b.text("username"),
		Password:      b.text("password"),
		Insecure:      b.flag("insecure"),
		TLSServerName: b.text("tls_server_name"),
		ProxyURL:      b.text("proxy_url"),
	}
	for _, exec := range b.blocks("exec") {
		settings.Exec = &kubeconfig.Exec{
			APIVersion: exec.text("api_version"),
			Command:    exec.text("command"),
			Args:       exec.texts("args"),
			Env:        exec.givenTexts("env"),
		}
	}
	return settings
}
