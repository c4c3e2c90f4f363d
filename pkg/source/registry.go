package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

const ociScheme = "oci://"

func isOCI(location string) bool { return strings.HasPrefix(location, ociScheme) }

// registry reads one repository of an OCI registry.
type registry struct {
	reference name.Reference
	puller    *remote.Puller
}

func openRegistry(reference string, login Login) (*registry, error) {
	// Tags cannot hold the "+" of a version, so Helm writes "_".
	parsed, err := name.ParseReference(strings.ReplaceAll(reference, "+", "_"))
	if err != nil {
		// The parser's message quotes the reference, in which someone may have put a password.
		return nil, errors.New("an oci:// reference is malformed: it is a host, a path in lower case, and an optional :tag or @sha256:digest")
	}
	puller, err := remote.NewPuller(remote.WithAuthFromKeychain(login.keychain()), remote.WithUserAgent("terraform-provider-carvel"))
	return &registry{reference: parsed, puller: puller}, err
}

func (r *registry) manifest(ctx context.Context, reference name.Reference) (*v1.Manifest, error) {
	got, err := r.puller.Get(ctx, reference)
	if err != nil {
		return nil, err
	}
	if got.MediaType.IsIndex() {
		return nil, errors.New("this is an index of images, which holds no files")
	}
	return v1.ParseManifest(bytes.NewReader(got.Manifest))
}

// blob returns a layer as it is stored. The library checks its digest.
func (r *registry) blob(ctx context.Context, layer v1.Descriptor) ([]byte, error) {
	if layer.Size > MaxBytes {
		return nil, errTooLarge
	}
	if data := cachedBlob(layer.Digest.Hex); data != nil {
		return data, nil
	}
	stored, err := r.puller.Layer(ctx, r.reference.Context().Digest(layer.Digest.String()))
	if err != nil {
		return nil, err
	}
	body, err := stored.Compressed()
	if err != nil {
		return nil, err
	}
	defer body.Close()
	data, err := io.ReadAll(io.LimitReader(body, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxBytes {
		return nil, errTooLarge
	}
	cacheBlob(data)
	return data, nil
}

func (r *registry) uncompressed(ctx context.Context, layer v1.Descriptor) (io.ReadCloser, error) {
	data, err := r.blob(ctx, layer)
	if err != nil {
		return nil, err
	}
	archive, err := partial.CompressedToLayer(storedLayer{layer, data})
	if err != nil {
		return nil, err
	}
	return archive.Uncompressed()
}

// storedLayer lets the library unpack a layer that is in memory.
type storedLayer struct {
	descriptor v1.Descriptor
	data       []byte
}

func (l storedLayer) Digest() (v1.Hash, error)            { return l.descriptor.Digest, nil }
func (l storedLayer) Size() (int64, error)                { return l.descriptor.Size, nil }
func (l storedLayer) MediaType() (types.MediaType, error) { return l.descriptor.MediaType, nil }
func (l storedLayer) Compressed() (io.ReadCloser, error) {
	return io.NopCloser(bytes.NewReader(l.data)), nil
}

// explain words a registry's refusal without its URLs, whose queries may hold tokens.
func (r *registry) explain(err error) error {
	answer, answered := errors.AsType[*transport.Error](err)
	if !answered {
		return withoutURL(err)
	}
	refusal := statusError(answer.StatusCode)
	if refusal.needsLogin() {
		return fmt.Errorf("%w: check the name and the login; those of `helm registry login %s` and `docker login` are used if none is given",
			refusal, r.reference.Context().RegistryStr())
	}
	if refusal == http.StatusNotFound {
		return fmt.Errorf("%w: check the name and the version", refusal)
	}
	return refusal
}
