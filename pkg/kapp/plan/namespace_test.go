package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/test/plantest"
)

func TestNamespaceStaysUnlessAllInItIsDispensable(t *testing.T) {
	tls := "tls.crt: a, tls.key: b"
	for name, tc := range map[string]struct {
		manager, manifest string
		stays             bool
	}{
		"a person's Secret":           {kubectl, secret("password", "k: v"), true},
		"a controller's password":     {operator, secret("webhook-cert", "password: v"), true},
		"a person's certificate":      {kubectl, secret("webhook-cert", tls), true},
		"a site's certificate":        {operator, annotated(secret("site-tls", tls), "cert-manager.io/certificate-name", "site"), true},
		"a key to sealed data":        {operator, secret("sealed-secrets-key", tls), true},
		"a kind that nobody listed":   {operator, widget("w", ""), true},
		"a claim":                     {operator, claim("data"), true},
		"a person's Endpoints":        {kubectl, manifest("Endpoints", "db", "subsets: [{}]"), true},
		"a lease marked to be kept":   {operator, annotated("{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: x}}", object.HelmPolicy, "keep"), true},
		"a lease":                     {operator, "{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: x}}", false},
		"the root CA's copy":          {operator, configMap("kube-root-ca.crt", ""), false},
		"the default account":         {operator, manifest("ServiceAccount", "default", ""), false},
		"an account's token":          {operator, annotated(secret("token", "token: v"), "kubernetes.io/service-account.name", "x"), false},
		"a controller's Endpoints":    {operator, manifest("Endpoints", "db", "subsets: [{}]"), false},
		"an operator's serving cert":  {operator, secret("webhook-server-cert", tls), false},
		"a leader's ConfigMap's lock": {operator, annotated(configMap("lock", ""), "control-plane.alpha.kubernetes.io/leader", "x"), false},
	} {
		t.Run(name, func(t *testing.T) {
			c := plantest.NewCluster(t)
			a := c.App("a", namespace("ns"), configMap("own", "")).Apply()
			held := c.Create(tc.manager, tc.manifest)
			require.NoError(t, a.Destroy())
			require.Equal(t, tc.stays, c.Get("Namespace/ns") != nil)
			if tc.stays {
				assert.Contains(t, a.Left["Namespace/ns"], held.ID().Key("ns"))
			}
		})
	}
}
