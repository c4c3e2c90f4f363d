package acceptance

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/test/checkout"
	"github.com/carvel-dev/terraform-provider-carvel/test/harness"
)

func exampleCrossplane(t *testing.T, c *harness.Cluster) {
	const system = "crossplane-system"
	c.Kubectl(t, "create", "namespace", system)
	for kind, apiVersion := range map[string]string{
		"CompositeResourceDefinition": "apiextensions.crossplane.io/v1",
		"Composition":                 "apiextensions.crossplane.io/v1",
		"DeploymentRuntimeConfig":     "pkg.crossplane.io/v1beta1",
		"Function":                    "pkg.crossplane.io/v1",
		"Provider":                    "pkg.crossplane.io/v1",
	} {
		exampleInstallCRD(t, c, apiVersion, kind, "Cluster")
	}
	w := exampleWorkspace(t, c, harness.Terraform, "crossplane")
	w.Setenv("TF_VAR_runtime_image", "registry.example.com/provider-terraform")

	apply := w.Start("apply", "-auto-approve")
	exampleAwait(t, c, apply, system, "provider/provider-terraform")
	exampleInstallCRD(t, c, "tf.upbound.io/v1beta1", "ProviderConfig", "Cluster")
	exampleAwait(t, c, apply, system, "providerconfig/in-cluster")
	exampleInstallCRD(t, c, "platform.example.com/v1alpha1", "Site", "Namespaced")
	exampleAwait(t, c, apply, "default", "site/staging")
	exampleMarkReady(t, c, "default", "site/staging")
	out, err := apply.Wait()
	require.NoError(t, err, out)
	w.RequireEmptyPlan()

	t.Run("the module runs in a pod", func(t *testing.T) {
		terraform := examplePod(t, c, system, "provider-terraform", map[string]string{
			"main.tf":               exampleField(t, c, system, "composition/site", ".spec.pipeline[0].input.resources[0].base.spec.forProvider.module"),
			"provider-config.tf":    exampleField(t, c, system, "providerconfig/in-cluster", ".spec.configuration"),
			"terraform.tfvars.json": exampleField(t, c, "default", "site/staging", ".spec"),
		})
		terraform("init")
		terraform("workspace", "new", "staging")
		terraform("apply", "-auto-approve")
		assert.Equal(t, "staging.example.com", exampleField(t, c, "site-staging", "ingress/nginx", ".spec.rules[0].host"))
		assert.Equal(t, "1", exampleField(t, c, "site-staging", "deployment/nginx", ".status.readyReplicas"))
		assert.NotEmpty(t, exampleField(t, c, system, "secret/tfstate-staging-site", ".data.tfstate"))
		terraform("plan", "-detailed-exitcode")
		terraform("destroy", "-auto-approve")
		assert.NotContains(t, c.Kubectl(t, "get", "namespaces", "--output=name"), "site-staging")
	})

	w.Destroy()
	assert.Empty(t, c.Kubectl(t, "get", "sites,providerconfigs,providers,compositions", "--output=name"))
}

// examplePod returns a function that runs Terraform on the files as a pod would: with no kubeconfig, and
// with a service account's token mounted. The mount is in a private namespace, which hides the machine's own.
func examplePod(t *testing.T, c *harness.Cluster, namespace, account string, files map[string]string) func(args ...string) {
	t.Helper()
	const secrets = "secrets/kubernetes.io/serviceaccount/"
	w := harness.NewWorkspace(t, harness.Terraform)
	token, err := c.Token(t.Context(), namespace, account)
	require.NoError(t, err)
	w.Write("run/"+secrets+"token", token)
	w.Write("run/"+secrets+"ca.crt", string(c.Config.CAData))
	for name, text := range files {
		w.Write("module/"+name, text)
	}
	enter := []string{"unshare", "--map-root-user", "--mount", "sh", "-c", `mount --bind ../run /var/run && exec "$@"`, "sh"}
	inPod := func(command ...string) *exec.Cmd {
		command = slices.Concat(enter, command)
		cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
		cmd.Dir = filepath.Join(w.Dir, "module")
		return cmd
	}
	if out, err := inPod("true").CombinedOutput(); err != nil {
		t.Logf("with no private mount namespace, the service account's token goes in a kubeconfig: %v: %s", err, out)
		setting := fmt.Sprintf("config_path = %q", c.ServiceAccountKubeconfig(t, namespace, account))
		for name, text := range files {
			w.Write("module/"+name, regexp.MustCompile(`in_cluster(_config)? *= true`).ReplaceAllLiteralString(text, setting))
		}
		enter = nil
	}

	// The workspace itself only installs the provider, for the pod to take from there.
	out, err := w.Run("init")
	require.NoError(t, err, out)
	env, err := checkout.OfflineEnv(t.TempDir(), filepath.Join(w.Dir, ".terraform", "providers"))
	require.NoError(t, err)
	server, err := url.Parse(c.Config.Host)
	require.NoError(t, err)
	env = append(env, harness.FailOnRace(t), "PATH="+os.Getenv("PATH"), "KUBERNETES_SERVICE_HOST="+server.Hostname(), "KUBERNETES_SERVICE_PORT="+server.Port())

	return func(args ...string) {
		t.Helper()
		cmd := inPod(append([]string{harness.Tool(t, "terraform")}, args...)...)
		cmd.Env = env
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, string(out))
	}
}
