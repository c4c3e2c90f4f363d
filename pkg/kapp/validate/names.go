package validate

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// rule is what a name must be. Kubernetes' own messages are left out, as they run to several lines.
type rule struct {
	faults func(name string) []string
	wants  string
}

func (r rule) allows(name string) bool { return len(r.faults(name)) == 0 }

var (
	pathSegment = rule{content.IsPathSegmentName, `must not be "." or "..", nor hold "/" or "%"`}
	dnsLabel    = rule{validation.IsDNS1123Label, `must be at most 63 lower-case letters, digits and "-", with a letter or digit at each end`}
	labelKey    = rule{content.IsLabelKey, `needs a key of at most 63 letters, digits, "-", "_" and ".", with a letter or digit at each end, and perhaps a domain and "/" before it`}
	labelValue  = rule{content.IsLabelValue, `must be empty, or at most 63 letters, digits, "-", "_" and ".", with a letter or digit at each end`}
	dataKey     = rule{validation.IsConfigMapKey, `needs a key of at most 253 letters, digits, "-", "_" and "."`}
)

func subdomain(longest int) rule {
	return rule{
		faults: func(name string) []string {
			if len(name) > longest {
				return []string{validation.MaxLenError(longest)}
			}
			return validation.IsDNS1123Subdomain(name)
		},
		wants: fmt.Sprintf(`must be at most %d lower-case letters, digits, "-" and ".", with a letter or digit at each end and beside each "."`, longest),
	}
}

// joined is for a name that repeats two fields of the spec.
func joined(manifest object.Object, first ...string) rule {
	wanted := manifest.Text(first...) + "." + manifest.Text("spec", "group")
	return rule{
		faults: func(name string) []string {
			if name != wanted && !isPartial(manifest) {
				return []string{"differs"}
			}
			return nil
		},
		wants: fmt.Sprintf(`must be %s, ".", and spec.group`, fieldpath.Keys(first...)),
	}
}

// naming is how a kind's objects are named.
type naming struct {
	rule
	// guessed says that the kind is unknown, so that it may have a looser rule, and no namespace.
	guessed bool
}

var customNames = naming{rule: subdomain(validation.DNS1123SubdomainMaxLength)}

// unknownNames goes by the rule for custom resources, though an aggregated API has its own.
func unknownNames(manifest object.Object) naming {
	if linked().has(manifest.GroupKind()) {
		return builtInNames(manifest)
	}
	return naming{rule: customNames.rule, guessed: true}
}

// builtInNames gives the loosest rule that a supported release of Kubernetes has for the kind.
func builtInNames(manifest object.Object) naming {
	const cronJobNameLength = 52
	switch kind := manifest.GroupKind(); {
	case kind == object.Namespace, kind == object.Service, kind == object.StatefulSet:
		return naming{rule: dnsLabel}
	case kind == object.CronJob:
		return naming{rule: subdomain(cronJobNameLength)}
	case kind == object.Job && manifest.Get("spec", "manualSelector") != true:
		// The name becomes a label of its pods.
		return naming{rule: subdomain(content.LabelValueMaxLength)}
	case kind == object.CRD:
		return naming{rule: joined(manifest, "spec", "names", "plural")}
	case kind == apiService:
		return naming{rule: joined(manifest, "spec", "version")}
	case isFreelyNamed(kind):
		return naming{rule: pathSegment}
	}
	return customNames
}

// isFreelyNamed reports whether the kind has names that are no DNS names, such as system:node.
func isFreelyNamed(kind schema.GroupKind) bool {
	switch kind.Kind {
	case "Event", "IPAddress", "LeaseCandidate", "PodDisruptionBudget", "StorageVersion":
		return true
	}
	return kind.Group == "rbac.authorization.k8s.io" || kind.Group == "certificates.k8s.io"
}

var metadataPath = fieldpath.Keys("metadata")

func (c *checker) checkMetadata(names naming) {
	manifest := c.Item.Manifest
	name, at := manifest.Name(), fieldpath.Keys("metadata", "name")
	// An object that exists keeps its name, whatever rule has come since.
	level := c.ifChanged(at)
	if names.guessed {
		level = doubtful
	}
	switch {
	case !pathSegment.allows(name):
		c.report(certain, at, "%s", pathSegment.wants)
	case c.Item.Versioned() && !names.allows(name+"-ver-1"):
		c.report(level, at, "with its version's suffix %s", names.wants)
	case !c.Item.Versioned() && !names.allows(name):
		c.report(level, at, "%s", names.wants)
	}
	if namespace := manifest.Namespace(); namespace != "" && !dnsLabel.allows(namespace) {
		c.report(level, fieldpath.Keys("metadata", "namespace"), "%s", dnsLabel.wants)
	}
	c.checkLabels(metadataPath, manifest.Map("metadata"))
}

// checkLabels checks the labels and annotations of an object or a pod template.
func (c *checker) checkLabels(at fieldpath.Path, metadata object.Object) {
	labels := metadata.Map("labels")
	for key := range labels {
		field := at.Child(fieldpath.Key("labels")).Child(fieldpath.Key(key))
		if !labelKey.allows(key) {
			c.report(certain, field, "%s", labelKey.wants)
		} else if !labelValue.allows(labels.Text(key)) {
			c.report(certain, field, "%s", labelValue.wants)
		}
	}

	at = at.Child(fieldpath.Key("annotations"))
	annotations, size := metadata.Map("annotations"), 0
	for key := range annotations {
		size += len(key) + len(annotations.Text(key))
		// Unlike a label's, the domain may be in any case.
		if !labelKey.allows(strings.ToLower(key)) {
			c.report(certain, at.Child(fieldpath.Key(key)), "%s", labelKey.wants)
		}
	}
	if size > apivalidation.TotalAnnotationSizeLimitB {
		c.report(certain, at, "must hold at most %d bytes in all", apivalidation.TotalAnnotationSizeLimitB)
	}
}

// checkDataKeys checks the keys of a ConfigMap, which become the names of files. The parser checks a Secret's.
func (c *checker) checkDataKeys() {
	if c.Item.ID.GroupKind != object.ConfigMap {
		return
	}
	for _, field := range []string{"data", "binaryData"} {
		for key := range c.Item.Manifest.Map(field) {
			if !dataKey.allows(key) {
				c.report(certain, fieldpath.Keys(field, key), "%s", dataKey.wants)
			}
		}
	}
}
