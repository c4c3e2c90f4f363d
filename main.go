// The carvel provider for Terraform and OpenTofu.
package main

import (
	"log"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5/tf5server"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/provider"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/startup"
)

// version is set by the linker in a release.
var version = "dev"

func main() {
	if err := startup.SilenceUnreadLogs(); err != nil {
		log.Fatal(err)
	}
	server, err := provider.NewServer(version)
	if err != nil {
		log.Fatal(err)
	}
	if err := tf5server.Serve("carvel-dev/carvel", func() tfprotov5.ProviderServer { return server }); err != nil {
		log.Fatal(err)
	}
}
