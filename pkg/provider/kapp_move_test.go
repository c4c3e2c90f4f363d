package provider

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kubeconfig"
)

func TestThePlanOfAMovedReleaseIsCheckedWithTheCluster(t *testing.T) {
	p, config := newSDKProvider(), &providerConfig{unknown: true, run: newKappRun(), clients: &clients{read: map[reading]kubeconfig.Connection{}}}
	p.SetMeta(config)
	server := kappServer{schema.NewGRPCProviderServer(p)}
	moved, err := server.MoveResourceState(t.Context(), &tfprotov5.MoveResourceStateRequest{
		SourceTypeName: "helm_release", TargetTypeName: kappType, SourceState: &tfprotov5.RawState{JSON: []byte(`{"name": "web"}`)},
	})
	require.NoError(t, err)
	read, err := server.ReadResource(t.Context(), &tfprotov5.ReadResourceRequest{TypeName: kappType, CurrentState: moved.TargetState, Private: moved.TargetPrivate})
	require.NoError(t, err)
	assert.Empty(t, read.Diagnostics)
	assert.True(t, config.run.asksCluster(true))
}
