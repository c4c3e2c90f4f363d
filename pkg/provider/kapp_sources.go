package provider

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/helm"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/render"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

func helmBlock() *schema.Schema {
	element := &schema.Schema{Type: schema.TypeString}
	text := func(description string) *schema.Schema {
		return &schema.Schema{Type: schema.TypeString, Optional: true, Description: description}
	}
	return &schema.Schema{
		Type: schema.TypeList, Optional: true,
		Description: "A Helm chart, rendered with Helm's own engine. Its objects are planned, repaired and pruned like any others.",
		Elem: &schema.Resource{Schema: map[string]*schema.Schema{
			"chart": {
				Type: schema.TypeString, Required: true,
				Description: "A directory, an archive, a URL, an `oci://` reference, or a name in `repository`.",
			},
			"repository":          text("The URL of a chart repository, an `oci://` prefix, or a name from `helm repo add`."),
			"version":             text("A version or a range. Without it, the latest release. An exact version is downloaded only once."),
			"repository_username": text("The user for the repository or registry. Without it, Helm's and Docker's saved logins are used."),
			"repository_password": {Type: schema.TypeString, Optional: true, Sensitive: true, Description: "The password of `repository_username`."},
			"name":                text("The release's name. By default the name that it was deployed with, and at first the app's."),
			"namespace":           text("The release's namespace, for objects that give none too. By default the app's. `create_namespace` makes only the app's."),
			"values":              {Type: schema.TypeList, Optional: true, Elem: element, Description: "Values as YAML texts. Later ones win."},
			"set": {
				Type: schema.TypeMap, Optional: true, Elem: element,
				Description: "Values by Helm's dotted paths, after `values`. Whole numbers, `true`, `false` and `\"null\"` get their types, as with " +
					"`--set`, but a value is never split at commas. An element that is unknown in the plan leaves unknown only the objects that it reaches.",
			},
			"set_string": {Type: schema.TypeMap, Optional: true, Elem: element, Description: "As `set` and after it, but every value stays a string."},
			"values_wo": {
				Type: schema.TypeString, Optional: true, Sensitive: true, WriteOnly: true,
				Description: "Values as YAML, last of all, that reach neither plan nor state. As with `config_yaml_wo`, a plan then " +
					"shows no more of the app than the objects' names. Needs Terraform or OpenTofu 1.11.",
			},
			"values_wo_version": {Type: schema.TypeInt, Optional: true, Description: "A change deploys the current `values_wo`."},
			"skip_crds":         optionalFlag("Leave out the chart's `crds/`."),
			"skip_hooks":        optionalFlag("Leave out the chart's hooks."),
			"kube_version":      text("The version of Kubernetes that the chart sees, in place of the cluster's."),
			"api_versions": {
				Type: schema.TypeList, Optional: true, Elem: element,
				Description: "APIs that the chart sees beside the cluster's, such as `monitoring.coreos.com/v1/ServiceMonitor`.",
			},
		}},
	}
}

func kustomizeBlock() *schema.Schema {
	return &schema.Schema{
		Type: schema.TypeList, Optional: true, Description: "A kustomization, built as by `kubectl kustomize` at every plan.",
		Elem: &schema.Resource{Schema: map[string]*schema.Schema{
			"path": {Type: schema.TypeString, Required: true, Description: "The directory that holds `kustomization.yaml`."},
		}},
	}
}

// yttBlock shows data values in the plan, where Terraform hides those that come from sensitive variables.
func yttBlock() *schema.Schema {
	arguments := yttSchema()
	maps.DeleteFunc(arguments, func(_ string, argument *schema.Schema) bool { return argument.Computed })
	arguments["debug_logs"] = optionalFlag("As the resource's `debug_logs`.")
	for _, name := range []string{"data_values", "values", "values_yaml"} {
		arguments[name].Sensitive = false
	}
	return &schema.Schema{
		Type: schema.TypeList, Optional: true, MaxItems: 1, Elem: &schema.Resource{Schema: arguments},
		Description: "ytt templates and overlays. They run last, over all other sources as plain data, and may be the only source.",
	}
}

// readSources reads the blocks of a plan or a state. config is null where Terraform gives none.
func (c *kappConfig) readSources(b block, config cty.Value) error {
	configured := block{config}.blocks("helm")
	for i, h := range b.blocks("helm") {
		release := c.readRelease(h)
		if i < len(configured) && configured[i].IsKnown() && !configured[i].GetAttr("values_wo").IsNull() {
			c.spec.WriteOnly, release.Values.WriteOnly = true, configured[i].text("values_wo")
		}
		c.sources.Releases = append(c.sources.Releases, release)
	}
	if _, byLabel := c.app.Label(); byLabel && len(c.sources.Releases) > 0 {
		return errors.New("a helm block needs an app with a record, not one that is named by a label")
	}
	for _, k := range b.blocks("kustomize") {
		c.sources.Kustomizations = append(c.sources.Kustomizations, k.text("path"))
	}
	for _, y := range b.blocks("ytt") {
		req, err := yttRequest(y)
		if err != nil && y.IsWhollyKnown() {
			return fmt.Errorf("ytt: %w", err)
		}
		c.sources.Ytt, c.sources.UnknownYttValues = &req, y.unknownKeys("values")
		c.debugLogs = c.debugLogs || y.flag("debug_logs")
	}
	return nil
}

func (c *kappConfig) readRelease(h block) render.Release {
	return render.Release{
		Chart: source.Chart{
			Name: h.text("chart"), Repository: h.text("repository"), Version: h.text("version"),
			Login: source.Login{Username: h.text("repository_username"), Password: h.text("repository_password")},
		},
		Release: helm.Release{
			Name: cmp.Or(h.text("name"), c.app.Name), Namespace: cmp.Or(h.text("namespace"), c.app.Namespace),
			Values:   helm.Values{Documents: h.texts("values"), Set: h.knownTexts("set"), SetString: h.knownTexts("set_string")},
			SkipCRDs: h.flag("skip_crds"), SkipHooks: h.flag("skip_hooks"), KubeVersion: h.text("kube_version"), APIVersions: h.texts("api_versions"),
		},
		DefaultName: h.text("name") == "",
		UnknownSet:  h.unknownKeys("set"), UnknownSetString: h.unknownKeys("set_string"),
	}
}

// unknownKeys returns, in order, the keys of a map whose values are not known.
func (b block) unknownKeys(name string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(b.textMap(name))), func(key string) bool {
		return b.GetAttr(name).Index(cty.StringVal(key)).IsKnown()
	})
}

// knownTexts is givenTexts without the unknown values.
func (b block) knownTexts(name string) map[string]string {
	texts := b.givenTexts(name)
	for _, key := range b.unknownKeys(name) {
		delete(texts, key)
	}
	return texts
}

// asStored returns a proposed or a stored state with its helm blocks in one form: without write-only values, and with
// null for what is empty. The SDK's own comparison would take a write-only value for a change.
func asStored(state cty.Value) cty.Value {
	if state.IsNull() {
		return state
	}
	attributes := state.AsValueMap()
	attributes["helm"], _ = cty.Transform(attributes["helm"], func(path cty.Path, value cty.Value) (cty.Value, error) {
		if isArgument := len(path) == 2; isArgument && (path[1] == cty.GetAttrStep{Name: "values_wo"} || isZero(value)) {
			return cty.NullVal(value.Type()), nil
		}
		return value, nil
	})
	return cty.ObjectVal(attributes)
}

func isZero(value cty.Value) bool {
	return slices.ContainsFunc([]cty.Value{cty.StringVal(""), cty.False, cty.Zero, cty.ListValEmpty(cty.String), cty.MapValEmpty(cty.String)}, value.RawEquals)
}

// sourceArguments are, by block, the arguments that say what is to be read.
var sourceArguments = map[string][]string{
	"helm":      {"chart", "repository", "version", "repository_username", "repository_password"},
	"kustomize": {"path"},
	"ytt":       {"files", "values_files", "allow_symlink_destinations"},
}

// unknownInSources returns the name of an argument of the blocks that is unknown, and that counts, or "".
func unknownInSources(values cty.Value, counts func(kind, name string, value cty.Value) bool) string {
	for _, kind := range slices.Sorted(maps.Keys(sourceArguments)) {
		if !values.GetAttr(kind).IsKnown() {
			return kind
		}
		for i, b := range (block{values}).blocks(kind) {
			if !b.IsKnown() {
				return kind
			}
			for _, name := range slices.Sorted(maps.Keys(b.Type().AttributeTypes())) {
				if value := b.GetAttr(name); !value.IsWhollyKnown() && counts(kind, name, value) {
					return fmt.Sprintf("%s[%d].%s", kind, i, name)
				}
			}
		}
	}
	return ""
}

// unknownLocation names an argument without which the sources cannot be read.
func unknownLocation(values cty.Value) string {
	return unknownInSources(values, func(kind, name string, _ cty.Value) bool { return slices.Contains(sourceArguments[kind], name) })
}

// unknownSetting names an argument without which they cannot be rendered. Single elements of three maps can be stood in for.
func unknownSetting(values cty.Value) string {
	return unknownInSources(values, func(kind, name string, value cty.Value) bool {
		return !value.IsKnown() || !slices.Contains([]string{"helm.set", "helm.set_string", "ytt.values"}, kind+"."+name)
	})
}
