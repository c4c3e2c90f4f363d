package source

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/docker/cli/cli/config"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"go.yaml.in/yaml/v2"
	"helm.sh/helm/v4/pkg/helmpath"
)

// Login is a user name and a password. The zero value leaves it to the saved logins.
type Login struct {
	Username, Password string
}

// keychain offers the given login, or else those of `helm registry login` and `docker login`.
func (l Login) keychain() authn.Keychain {
	return authn.NewMultiKeychain(helmKeychain{l}, authn.DefaultKeychain)
}

type helmKeychain struct{ given Login }

func (k helmKeychain) Resolve(target authn.Resource) (authn.Authenticator, error) {
	if k.given != (Login{}) {
		return &authn.Basic{Username: k.given.Username, Password: k.given.Password}, nil
	}
	location := cmp.Or(os.Getenv("HELM_REGISTRY_CONFIG"), helmpath.ConfigPath("registry", "config.json"))
	file, err := os.Open(location)
	if err != nil {
		return authn.Anonymous, nil
	}
	defer file.Close()
	saved, err := config.LoadFromReader(file)
	if err != nil {
		return nil, fmt.Errorf("%s is not a file of registry logins", location)
	}
	host := target.RegistryStr()
	if host == name.DefaultRegistry {
		host = authn.DefaultAuthKey
	}
	login, err := saved.GetAuthConfig(host)
	if err != nil {
		return nil, fmt.Errorf("reading the login for %s from %s: %w", host, location, err)
	}
	found := authn.AuthConfig{Username: login.Username, Password: login.Password, IdentityToken: login.IdentityToken, RegistryToken: login.RegistryToken}
	if found == (authn.AuthConfig{}) {
		return authn.Anonymous, nil
	}
	return authn.FromConfig(found), nil
}

// savedRepository is what `helm repo add` leaves.
type savedRepository struct {
	Name               string `yaml:"name"`
	URL                string `yaml:"url"`
	Username           string `yaml:"username"`
	Password           string `yaml:"password"`
	PassCredentialsAll bool   `yaml:"pass_credentials_all"`
}

// findSavedRepository goes by name or by URL, and returns the zero value if there is none.
func findSavedRepository(nameOrURL string) (savedRepository, error) {
	location := cmp.Or(os.Getenv("HELM_REPOSITORY_CONFIG"), helmpath.ConfigPath("repositories.yaml"))
	data, err := os.ReadFile(location)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return savedRepository{}, nil
	}
	var file struct {
		Repositories []savedRepository `yaml:"repositories"`
	}
	if err != nil || yaml.Unmarshal(data, &file) != nil {
		return savedRepository{}, fmt.Errorf("%s is not a list of Helm repositories", location)
	}
	for _, saved := range file.Repositories {
		if saved.Name == nameOrURL || strings.TrimSuffix(saved.URL, "/") == strings.TrimSuffix(nameOrURL, "/") {
			return saved, nil
		}
	}
	return savedRepository{}, nil
}
