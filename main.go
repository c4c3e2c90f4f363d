// The carvel provider for Terraform and OpenTofu.
package main

import (
	"log"
	"runtime"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5/tf5server"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/provider"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/startup"
)

// version is set by the linker in a release.
var version = "dev"

func main() {
	// Pages that are never touched cost no memory, and spare these short-lived processes most collections.
	ballast := make([]byte, 48<<20)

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
	runtime.KeepAlive(ballast)
}
