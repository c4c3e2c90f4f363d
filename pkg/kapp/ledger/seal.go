package ledger

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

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

// Encrypt returns a JSON value in a form that only Decrypt with the same key can read.
func Encrypt(key string, value any) []byte {
	return newCipher(key).Seal(nil, nil, compress(value), nil)
}

// Decrypt reports false for the wrong key.
func Decrypt(key string, sealed []byte, into any) bool {
	data, err := newCipher(key).Open(nil, nil, sealed, nil)
	return err == nil && expand(data, into) == nil
}

func newCipher(key string) cipher.AEAD {
	sum := sha256.Sum256([]byte(key))
	block, _ := aes.NewCipher(sum[:]) // Neither call fails with a key of this size.
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}
