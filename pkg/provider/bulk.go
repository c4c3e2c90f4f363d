package provider

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/vmihailenco/msgpack/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/ytt"
)

// bulk holds attributes that can run to megabytes, and that go around the SDK because it would flatten and
// copy each several times. The values are strings, lists or maps of strings, or encoded already.
type bulk map[string]any

// encodedAttributes splits a state without decoding its values. It returns nil for a null state.
func encodedAttributes(state *tfprotov5.DynamicValue) (encoded map[string]msgpack.RawMessage, err error) {
	if state != nil {
		err = msgpack.Unmarshal(state.MsgPack, &encoded)
	}
	return encoded, err
}

// into returns a resource's state with these attributes in place of its own. A null state stays null.
func (b bulk) into(state *tfprotov5.DynamicValue) (*tfprotov5.DynamicValue, error) {
	if len(b) == 0 {
		return state, nil
	}
	encoded, err := encodedAttributes(state)
	if err != nil || encoded == nil {
		return state, err
	}
	attributes := make(map[string]any, len(encoded))
	for name, value := range encoded {
		// The decoder gives null as nothing at all.
		if attributes[name] = value; len(value) == 0 {
			attributes[name] = nil
		}
	}
	maps.Copy(attributes, b)

	// Measuring first copies nothing, and a buffer that grows would copy everything twice over.
	var size byteCount
	if err := msgpack.NewEncoder(&size).Encode(attributes); err != nil {
		return nil, err
	}
	out := bytes.NewBuffer(make([]byte, 0, size))
	err = msgpack.NewEncoder(out).Encode(attributes)
	return &tfprotov5.DynamicValue{MsgPack: out.Bytes()}, err
}

type byteCount int

func (n *byteCount) Write(data []byte) (int, error) {
	*n += byteCount(len(data))
	return len(data), nil
}

type bulkKey struct{}

// collectOutputs returns a context for one call of the SDK, and what that call gives to setOutputs.
func collectOutputs(ctx context.Context) (context.Context, bulk) {
	outputs := bulk{}
	return context.WithValue(ctx, bulkKey{}, outputs), outputs
}

// setOutputs sets computed attributes, around the SDK.
func setOutputs(ctx context.Context, outputs bulk) {
	maps.Copy(ctx.Value(bulkKey{}).(bulk), outputs)
}

// bulkServer carries large attributes around the SDK: from a state file, and from a data source.
type bulkServer struct{ tfprotov5.ProviderServer }

func (s bulkServer) ReadDataSource(ctx context.Context, req *tfprotov5.ReadDataSourceRequest) (*tfprotov5.ReadDataSourceResponse, error) {
	ctx, outputs := collectOutputs(ctx)
	resp, err := s.ProviderServer.ReadDataSource(ctx, req)
	if err == nil {
		resp.State, err = outputs.into(resp.State)
	}
	return resp, err
}

// largeInState gives, by resource type, the attributes that can be large, each with an empty value of its type.
var largeInState = map[string]bulk{
	kappType: {"config_yaml": "", "objects": map[string]string{}},
	yttType:  yttOutputs(&ytt.Result{}),
}

// UpgradeResourceState is Terraform's first call about a resource in state, before each refresh and apply.
// It keeps the large attributes from the SDK, which would parse them four times over.
func (s bulkServer) UpgradeResourceState(ctx context.Context, req *tfprotov5.UpgradeResourceStateRequest) (*tfprotov5.UpgradeResourceStateResponse, error) {
	if largeInState[req.TypeName] == nil || len(req.RawState.JSON) == 0 {
		return s.ProviderServer.UpgradeResourceState(ctx, req)
	}
	var attributes map[string]any
	if err := kubejson.Unmarshal(req.RawState.JSON, &attributes); err != nil {
		return nil, err
	}
	large := bulk{}
	for name, empty := range largeInState[req.TypeName] {
		// A value of another type is left for the SDK to convert or refuse.
		if value, found, err := nestedLike(empty, attributes, name); found && err == nil {
			large[name], attributes[name] = value, nil
		}
	}
	rest, err := json.Marshal(attributes)
	if err != nil {
		return nil, err
	}
	inner := *req
	inner.RawState = &tfprotov5.RawState{JSON: rest}
	resp, err := s.ProviderServer.UpgradeResourceState(ctx, &inner)
	if err == nil {
		resp.UpgradedState, err = large.into(resp.UpgradedState)
	}
	return resp, err
}

// nestedLike reads an attribute as a value of the example's type.
func nestedLike(example any, attributes map[string]any, name string) (value any, found bool, err error) {
	switch example.(type) {
	case []string:
		return unstructured.NestedStringSlice(attributes, name)
	case map[string]string:
		return unstructured.NestedStringMap(attributes, name)
	default:
		return unstructured.NestedString(attributes, name)
	}
}
