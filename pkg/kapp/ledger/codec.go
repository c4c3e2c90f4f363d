package ledger

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// format is the first byte of an encoded ledger.
const format = 1

// Encode returns the ledger as state stores it.
func (l *Ledger) Encode() []byte { return append([]byte{format}, compress(l)...) }

// Decode reads what Encode wrote.
func Decode(data []byte) (*Ledger, error) {
	if len(data) == 0 || data[0] != format {
		return nil, errors.New("this state was written by a newer version of the provider")
	}
	l := &Ledger{}
	if err := expand(data[1:], l); err != nil {
		return nil, fmt.Errorf("the resource's private state is damaged: %w", err)
	}
	return l, nil
}

func compress(value any) []byte {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	_, _ = w.Write(object.Encode(value)) // A buffer takes every write.
	_ = w.Close()
	return out.Bytes()
}

func expand(data []byte, into any) error {
	r, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return err
	}
	if data, err = io.ReadAll(r); err != nil {
		return err
	}
	return kubejson.Unmarshal(data, into)
}
