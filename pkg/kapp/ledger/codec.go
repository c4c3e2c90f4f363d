package ledger

import (
	"bytes"
	"compress/gzip"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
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
	_, _ = w.Write(encode(value)) // A buffer takes every write.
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

type sealed struct {
	Config  []object.Object `json:"config"`
	Details []Details       `json:"details"`
}

// Seal encrypts all that derives from the manifests' content. Even a salted hash would let whoever has
// the state guess a weak secret, so the key of a write-only app stays in the cluster.
func (l *Ledger) Seal(key string) {
	content := sealed{Config: l.Config}
	for _, entry := range l.Entries {
		content.Details, entry.Details = append(content.Details, entry.Details), Details{}
	}
	l.Config, l.Sealed = nil, Encrypt(key, content)
}

// Unseal reverses Seal. With the wrong key the details stay unknown, and it returns false.
func (l *Ledger) Unseal(key string) bool {
	var content sealed
	opened := Decrypt(key, l.Sealed, &content)
	l.Sealed = nil
	if !opened || len(content.Details) != len(l.Entries) {
		return false
	}
	l.Config = content.Config
	for i, entry := range l.Entries {
		entry.Details = content.Details[i]
	}
	return true
}

func newCipher(key string) cipher.AEAD {
	sum := sha256.Sum256([]byte(key))
	block, _ := aes.NewCipher(sum[:]) // Neither call fails with a key of this size.
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}
