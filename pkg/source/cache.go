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

func (c Chart) pin() string {
	encoded, _ := json.Marshal(c) // It holds only strings.
	return digestOf(encoded)
}

// cached returns nil unless cache was called for the same address.
func (c Chart) cached() []byte { return cachedBlob(string(readCache(pinFolder, c.pin()))) }

func (c Chart) cache(data []byte) {
	cacheBlob(data)
	writeCache(pinFolder, c.pin(), []byte(digestOf(data)))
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
