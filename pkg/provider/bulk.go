package provider

import (
	"bytes"
	"context"
	"errors"
	"maps"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/vmihailenco/msgpack/v5"
)

// bulk holds attributes that can run to megabytes, and that go around the SDK because it would flatten and
// copy each several times. The values are strings, lists or maps of strings, or encoded already.
type bulk map[string]any

// into returns a resource's state with these attributes in place of its own.
func (b bulk) into(state *tfprotov5.DynamicValue) (*tfprotov5.DynamicValue, error) {
	if state == nil || len(b) == 0 {
		return state, nil
	}
	var encoded map[string]msgpack.RawMessage
	if err := msgpack.Unmarshal(state.MsgPack, &encoded); err != nil {
		return nil, err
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
	err := msgpack.NewEncoder(out).Encode(attributes)
	return &tfprotov5.DynamicValue{MsgPack: out.Bytes()}, err
}

type byteCount int

func (n *byteCount) Write(data []byte) (int, error) {
	*n += byteCount(len(data))
	return len(data), nil
}

type bulkKey struct{}

// setOutputs sets computed attributes: around the SDK for a data source, and through it for a resource,
// which it has to compare.
func setOutputs(ctx context.Context, d *schema.ResourceData, outputs bulk) error {
	if aside, ok := ctx.Value(bulkKey{}).(bulk); ok {
		maps.Copy(aside, outputs)
		return nil
	}
	var errs []error
	for name, value := range outputs {
		errs = append(errs, d.Set(name, value))
	}
	return errors.Join(errs...)
}

// bulkServer delivers what data sources give to setOutputs.
type bulkServer struct{ tfprotov5.ProviderServer }

func (s bulkServer) ReadDataSource(ctx context.Context, req *tfprotov5.ReadDataSourceRequest) (*tfprotov5.ReadDataSourceResponse, error) {
	outputs := bulk{}
	resp, err := s.ProviderServer.ReadDataSource(context.WithValue(ctx, bulkKey{}, outputs), req)
	if err == nil {
		resp.State, err = outputs.into(resp.State)
	}
	return resp, err
}
