package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-mux/tf5muxserver"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
)

// NewServer returns the whole provider. Terraform starts it several times in a run, so nothing here
// reads a file or opens a connection.
func NewServer(version string) (tfprotov5.ProviderServer, error) {
	p := newSDKProvider()
	mux, err := tf5muxserver.NewMuxServer(context.Background(),
		func() tfprotov5.ProviderServer { return sdkServer(p) },
		func() tfprotov5.ProviderServer { return frameworkServer(version) },
	)
	if err != nil {
		return nil, err
	}
	return destroyServer{ProviderServer: mux.ProviderServer(), provider: p, others: &activity{}}, nil
}

func sdkServer(p *schema.Provider) tfprotov5.ProviderServer {
	resources := bulkServer{yttServer{kappServer{GRPCProviderServer: schema.NewGRPCProviderServer(p)}}}
	return objectServer{ProviderServer: unknownsServer{ProviderServer: resources, provider: p}, provider: p}
}
