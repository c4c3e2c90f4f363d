package source

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
)

// The cache holds downloads under their SHA-256, and the digest of each pinned chart under its address.
// It is only a shortcut: whatever cannot be read from it is downloaded, and what cannot be written is dropped.
const (
	blobFolder = "blobs"
	pinFolder  = "pins"
)

func digestOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// cachedBlob returns nil unless the cache holds content with that digest.
func cachedBlob(digest string) []byte {
	if data := readCache(blobFolder, digest); data != nil && digestOf(data) == digest {
		return data
	}
	return nil
}

func cacheBlob(data []byte) { writeCache(blobFolder, digestOf(data), data) }

// pinned calls download unless an earlier call for the same address has left its result.
func pinned(address any, download func() ([]byte, error)) ([]byte, error) {
	encoded, err := json.Marshal(address)
	if err != nil {
		return nil, err
	}
	pin := digestOf(encoded)
	if data := cachedBlob(string(readCache(pinFolder, pin))); data != nil {
		return data, nil
	}
	data, err := download()
	if err == nil {
		cacheBlob(data)
		writeCache(pinFolder, pin, []byte(digestOf(data)))
	}
	return data, err
}

func cachePath(folder, digest string) (string, error) {
	// A digest may come from a server, and must not name another file.
	if sum, err := hex.DecodeString(digest); err != nil || len(sum) != sha256.Size {
		return "", errors.New("not a SHA-256 digest")
	}
	root, err := os.UserCacheDir()
	return filepath.Join(root, "terraform-provider-carvel", folder, digest), err
}

func readCache(folder, digest string) []byte {
	location, err := cachePath(folder, digest)
	if err != nil {
		return nil
	}
	data, _ := os.ReadFile(location)
	return data
}

// writeCache needs no lock: a reader that meets half a file finds the wrong digest, and downloads it.
func writeCache(folder, digest string, data []byte) {
	location, err := cachePath(folder, digest)
	if err == nil && os.MkdirAll(filepath.Dir(location), 0o700) == nil {
		_ = os.WriteFile(location, data, 0o600)
	}
}
