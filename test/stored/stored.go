// Package stored stands in for the API server in tests of pure logic. It holds one object, fills in its
// defaults, and tracks its managers with the server's own code and schemas.
package stored

import (
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/managedfields/managedfieldstest"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/defaults"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Write returns what the server stores when a manager sends an object in place of live, which is nil for a creation.
func Write(t require.TestingT, live, sent object.Object, manager string) object.Object {
	gvk := sent.GVK()
	converter := managedfields.NewDeducedTypeConverter()
	if scheme.Scheme.Recognizes(gvk) {
		converter = applyconfigurations.NewTypeConverter(scheme.Scheme)
	}
	if live == nil {
		live = object.Object{"apiVersion": sent.APIVersion(), "kind": sent.Kind()}
	}
	next := defaults.Apply(sent)
	if next == nil {
		next = sent.Copy()
	}
	next.Map("metadata")["uid"] = "uid"
	delete(next.Map("metadata"), "managedFields")

	result, err := managedfieldstest.NewFakeFieldManager(converter, gvk).
		Update(&unstructured.Unstructured{Object: live.Copy()}, &unstructured.Unstructured{Object: next}, manager)
	require.NoError(t, err)
	return result.(*unstructured.Unstructured).Object
}
