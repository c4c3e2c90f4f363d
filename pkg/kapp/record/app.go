package record

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// App names an app.
type App struct {
	Namespace string
	// Name is a record's name, or kapp's "label:key=value" for an app that has no record.
	Name string
}

// ParseID reads "namespace/app".
func ParseID(id string) (App, error) {
	namespace, name, found := strings.Cut(id, "/")
	if !found {
		return App{}, fmt.Errorf("%q is not of the form namespace/app", id)
	}
	app := App{Namespace: namespace, Name: name}
	return app, app.Validate()
}

// String returns the app's id.
func (a App) String() string { return a.Namespace + "/" + a.Name }

// Validate checks that both names can be used.
func (a App) Validate() error {
	if err := ValidateNamespace(a.Namespace); err != nil {
		return err
	}
	return ValidateName(a.Name)
}

// ValidateNamespace checks an app's namespace.
func ValidateNamespace(namespace string) error {
	return invalid("namespace", namespace, validation.IsDNS1123Label(namespace))
}

// ValidateName checks an app's name. A label must be one key and one value: kapp deletes by any
// selector, and a negative one would match other apps' objects.
func ValidateName(name string) error {
	label, byLabel := App{Name: name}.Label()
	if !byLabel {
		return invalid("app name", name, validation.IsDNS1123Subdomain(name))
	}
	problems := append(validation.IsQualifiedName(label.Key), validation.IsValidLabelValue(label.Value)...)
	if label.Value == "" {
		problems = []string{"it must be of the form label:key=value"}
	}
	return invalid("app name", name, problems)
}

func invalid(what, value string, problems []string) error {
	if len(problems) == 0 {
		return nil
	}
	return fmt.Errorf("%q is not a valid %s: %s", value, what, problems[0])
}

// Label returns the label of an app that is named by one.
func (a App) Label() (_ object.Label, byLabel bool) {
	selector, byLabel := strings.CutPrefix(a.Name, "label:")
	key, value, _ := strings.Cut(selector, "=")
	return object.Label{Key: key, Value: value}, byLabel
}

// HasRecord reports whether the app is named by a record, and not by a label.
func (a App) HasRecord() bool {
	_, byLabel := a.Label()
	return !byLabel
}

// ParseRelative reads "app" or "namespace/app". The first is in the given namespace.
func ParseRelative(text, namespace string) (App, error) {
	if strings.Contains(text, "/") && !strings.HasPrefix(text, "label:") {
		return ParseID(text)
	}
	return App{Namespace: namespace, Name: text}, ValidateName(text)
}
