package kapp

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

func TestTypeNamed(t *testing.T) {
	types := []object.Type{
		{Kind: "Service", Group: "serving.knative.dev"}, {Kind: "Service"},
		{Kind: "Event", Group: "events.k8s.io"}, {Kind: "Event"},
		{Kind: "Ingress", Group: "config.openshift.io"}, {Kind: "Ingress", Group: "networking.k8s.io"},
		{Kind: "Gateway", Group: "networking.istio.io"}, {Kind: "Gateway", Group: "gateway.networking.k8s.io"},
		{Kind: "Certificate", Group: "cert-manager.io"},
	}
	for kind, group := range map[string]string{
		"Service": "", "Service.serving.knative.dev": "serving.knative.dev", "Event": "", "Ingress": "networking.k8s.io", "certificate": "cert-manager.io",
	} {
		found, err := typeNamed(kind, types)
		assert.NoError(t, err, kind)
		assert.Equal(t, group, found.Group, kind)
	}
	_, err := typeNamed("Gateway", types)
	assert.ErrorContains(t, err, "one of Gateway.gateway.networking.k8s.io, Gateway.networking.istio.io")
	_, err = typeNamed("Service.example.com", types)
	assert.ErrorIs(t, err, errNotServed)
}
