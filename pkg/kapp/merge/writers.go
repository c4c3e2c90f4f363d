package merge

import (
	"slices"
	"strings"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// writer is a set of kinds of field manager.
type writer uint8

const (
	// self is the provider, or the kapp program deploying the same app.
	self writer = 1 << iota
	// editor is a tool or a script with which people edit or deploy.
	editor
	// guest is another app that sets fields of an object which it does not own.
	guest
	// controller is every other manager.
	controller

	// nobody owns what admission adds, as the server notes managers before admission runs.
	nobody      writer = 0
	controllers        = controller | guest
)

func (w writer) includes(other writer) bool { return w&other != 0 }

// A manager that gives no name gets the start of its User-Agent: a program's name, or a library's.
var editors = anyOf(`^(` + strings.Join([]string{
	// Command lines and deploy tools.
	`kubectl([-.].*)?|kubecolor|oc|k3s-kubectl|helm|helmfile|werf|nelm|skaffold|tilt|devspace|tanka|kubecfg|timoni|eksctl`,
	`terraform(-provider-.*)?|hashicorp|opentofu|tofu|pulumi(-.*)?|ansible(-httpget)?|spinnaker|before-first-apply`,
	// Consoles.
	`k9s|(open|free)?lens|headlamp(-server)?|(.*-)?(dashboard|console)|dashboard-api|portainer|kubenav|aptakube|octant|mozilla|googlecloudconsole`,
	// General clients.
	`|unknown|curl|wget|httpie|postmanruntime|insomnia|(windows)?powershell|go-http-client|go-resty|openapi-generator|swagger-codegen`,
	`python(-.*)?|pykube(-ng)?|kr8s|lightkube|node(-fetch)?|undici|axios|got|deno|bun|ruby|rest-client|faraday|http\.rb|guzzlehttp|libwww-perl`,
	`java(-http-client)?|okhttp|apache-httpclient|kubernetes[ -]java[ -]client|fabric8(-kubernetes-client)?|kubernetes-client|reqwest`,
}, "|") + `)(\.exe)?$`)

// platform deploys or edits other objects, and is a controller of its own kinds, labels and annotations.
type platform struct {
	managers []string
	domain   string
	// kinds narrows the domain's kinds, if other projects share it.
	kinds []string
}

var platforms = []platform{
	{managers: []string{"argocd-application-controller", "argocd-controller", "argocd-server"}, domain: "argoproj.io", kinds: []string{"Application", "ApplicationSet", "AppProject"}},
	{managers: []string{"helm-controller"}, domain: "fluxcd.io", kinds: []string{"HelmRelease", "HelmChart"}},
	{managers: []string{"kustomize-controller"}, domain: "fluxcd.io", kinds: []string{"Kustomization"}},
	{managers: []string{"flux"}, domain: "fluxcd.io", kinds: []string{}},
	{managers: []string{"rancher", "agent", "fleetagent"}, domain: "cattle.io"},
	{managers: []string{"pulumi-kubernetes-operator"}, domain: "pulumi.com"},
}

// classify tells who wrote an entry of an object's managedFields.
func classify(entry, live object.Object) owner {
	found := owner{writer: controller, fields: entry.Map("fieldsV1")}
	manager, _, _ := strings.Cut(strings.ToLower(entry.Text("manager")), "/")
	i := slices.IndexFunc(platforms, func(p platform) bool { return slices.Contains(p.managers, manager) })
	switch {
	case entry.Text("subresource") == "status":
		// Whoever writes through the status subresource is a controller, whatever it is called.
	case manager == object.FieldManager, manager == "kapp", manager == "kapp.exe":
		found.writer = self
	case manager == object.GuestFieldManager:
		found.writer = guest
	case i >= 0 && !platforms[i].controls(live):
		found.writer, found.domain = editor, platforms[i].domain
	case i < 0 && editors.MatchString(manager):
		found.writer = editor
	}
	return found
}

func (p platform) controls(live object.Object) bool {
	return inDomain(live.GroupKind().Group, p.domain) && (p.kinds == nil || slices.Contains(p.kinds, live.Kind()))
}

func inDomain(name, domain string) bool { return strings.HasSuffix("."+name, "."+domain) }
