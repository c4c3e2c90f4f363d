// Package model runs random sequences of changes over two or three apps, and checks after each step that nothing
// was lost. The same sequences run against the plan alone, and through Terraform on a cluster.
package model

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Config is a root module. Each app depends on the one before it, so that the order of an apply is known.
type Config []App

// App is the arguments of one carvel_kapp resource.
type App struct {
	// Resource is the name in its address, which never changes.
	Resource        string
	Name, Namespace string
	AdoptFrom       []string
	Adopt           bool
	ForceDestroy    bool
	// Unknown makes the manifests unknown until apply.
	Unknown bool
	// Manifests are derived from parts, which holds a revision for each part that the app has.
	Manifests string
	parts     map[part]int
}

// ID returns the app's namespace and name, as adopt_from takes them.
func (a App) ID() string { return a.Namespace + "/" + a.Name }

func (c Config) clone() Config {
	clone := slices.Clone(c)
	for i := range clone {
		clone[i].parts, clone[i].AdoptFrom = maps.Clone(c[i].parts), slices.Clone(c[i].AdoptFrom)
	}
	return clone
}

// part is one or more manifests that move between apps together. REV stands for its revision, and HOME for a fixed
// namespace. Objects that give none follow their app.
type part string

const (
	claimSpec = `spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`

	pinnedClaim    part = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: HOME, labels: {rev: rREV}}, ` + claimSpec + `}`
	followingClaim part = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: cache, labels: {rev: rREV}}, ` + claimSpec + `}`
	settings       part = `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, labels: {rev: rREV}}, data: {k: v}}`
	login          part = `{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: HOME, labels: {rev: rREV}}, stringData: {k: v}}`
	web            part = `{apiVersion: v1, kind: ConfigMap, metadata: {name: env, namespace: HOME, labels: {rev: rREV}, annotations: {kapp.k14s.io/versioned: ""}}, data: {rev: rREV}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: HOME, labels: {rev: rREV}}, spec: {selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: nginx, envFrom: [{configMapRef: {name: env}}]}]}}}}`
)

var parts = []part{pinnedClaim, followingClaim, settings, login, web}

// names lists the objects of a part. They are unique among all parts.
func (p part) names() []string {
	return map[part][]string{pinnedClaim: {"data"}, followingClaim: {"cache"}, settings: {"settings"}, login: {"login"}, web: {"env", "web"}}[p]
}

func (p part) String() string { return strings.Join(p.names(), "+") }

func (p part) render(revision int, home string) string {
	return strings.NewReplacer("REV", fmt.Sprint(revision), "HOME", home).Replace(string(p))
}

// namespaceIn returns where an app puts the part.
func (p part) namespaceIn(a App, home string) string {
	if strings.Contains(string(p), "HOME") {
		return home
	}
	return a.Namespace
}

// partOf returns the part that a live object is of, or "".
func partOf(live object.Object) part {
	name, _ := live.BaseName()
	for _, p := range parts {
		if slices.Contains(p.names(), name) {
			return p
		}
	}
	return ""
}

// rendered returns a copy with each app's manifests filled in.
func (c Config) rendered(home string) Config {
	c = c.clone()
	for i, a := range c {
		documents := []string{"# The app may be empty."}
		for _, p := range parts {
			if revision, has := a.parts[p]; has {
				documents = append(documents, p.render(revision, home))
			}
		}
		c[i].Manifests = strings.Join(documents, "\n---\n")
	}
	return c
}

// holder returns the index of the app that has a part, or -1.
func (c Config) holder(p part) int {
	return slices.IndexFunc(c, func(a App) bool { return a.parts[p] > 0 })
}
