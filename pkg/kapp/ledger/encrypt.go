package ledger

// Encrypt returns a JSON value in a form that only Decrypt with the same key can read.
func Encrypt(key string, value any) []byte {
	return newCipher(key).Seal(nil, nil, compress(value), nil)
}

// Decrypt reports false for the wrong key.
func Decrypt(key string, sealed []byte, into any) bool {
	data, err := newCipher(key).Open(nil, nil, sealed, nil)
	return err == nil && expand(data, into) == nil
}
