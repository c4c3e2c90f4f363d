package mask

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/scrub"
)

// Hidden stands in for a value in a message.
const Hidden = scrub.Hidden

var (
	shortestSecret  = scrub.Shortest{Value: 4, Line: 8, InWord: 4}
	shortestSetting = scrub.Shortest{Value: 6, Line: 8, InWord: 6}
)

// Text removes secret values from messages. It is safe for concurrent use.
type Text struct {
	fields     Fields
	showValues bool

	mu sync.Mutex
	// objects are searched only once there is a message, which most runs never have.
	objects []object.Object
	read    int
	values  *scrub.Set
	// names are those of the objects, which a message needs even if a secret URL holds them too.
	names []string
}

// NewText returns a masker that knows no values yet. Unless showValues is set, the settings of an object
// count as secret in messages about it, as they may have come from sensitive variables.
func NewText(showValues bool) *Text {
	return &Text{showValues: showValues, values: scrub.NewSet(shortestSecret)}
}

// Use adds an app's own mask rules. It comes before any use of the masker from several goroutines.
func (t *Text) Use(fields Fields) { t.fields, t.read = fields, 0 }

// Learn adds the secret values of objects, which must not change afterwards.
func (t *Text) Learn(objects ...object.Object) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.objects = append(t.objects, objects...)
}

// LearnSettings adds values that were given to templates. They may have come from sensitive variables.
func (t *Text) LearnSettings(values []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, value := range values {
		t.values.AddWhole(value)
	}
}

// Clean removes every known secret value from a message. Values under four characters are left to About:
// they occur everywhere by chance, and masking them there would give them away.
func (t *Text) Clean(message string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.read < len(t.objects) {
		for _, obj := range t.objects[t.read:] {
			t.names = append(t.names, obj.Kind(), obj.Namespace(), obj.Name(), obj.ID().String(), obj.ID().Key(obj.Namespace()))
			for _, secret := range t.fields.In(obj) {
				t.add(secret)
			}
		}
		slices.Sort(t.names)
		t.names, t.read = slices.Compact(t.names), len(t.objects)
	}
	return t.values.Hide(message, t.names...)
}

func (t *Text) add(secret Secret) {
	switch first, _ := secret.Path[0].AsKey(); {
	case isPublicAnnotation(secret):
	case first == "metadata":
		// Annotations are mostly prose and names.
		eachScalar(secret.Value, t.values.AddWhole)
	default:
		eachScalar(secret.Value, t.values.Add)
	}
}

// strayKey returns the key of a secret map's entry if it may be the rest of a value, as in {password: ab,cd!}.
func strayKey(secret Secret) (string, bool) {
	key, isKey := secret.Path[len(secret.Path)-1].AsKey()
	valid := len(validation.IsConfigMapKey(key)) == 0 || len(validation.IsQualifiedName(key)) == 0
	return key, isKey && !valid && object.IsEmpty(secret.Value)
}

// isPublicAnnotation picks out annotations whose values are other tools' keywords and names, which
// messages need. They are still masked in plans.
func isPublicAnnotation(secret Secret) bool {
	key, _ := secret.Path[len(secret.Path)-1].AsKey()
	return key != object.Original && (strings.HasPrefix(key, "kapp.k14s.io/") || strings.Contains(key, "helm.sh/") || key == object.LeftBy)
}

// About cleans what a server, a webhook or a controller said of an object.
func (t *Text) About(obj object.Object, message string) string {
	secrets := t.fields.In(obj)
	if len(secrets) > 0 || !t.showValues {
		message = dropEchoes(message)
	}
	message = t.Clean(message)

	for _, secret := range secrets {
		eachScalar(secret.Value, func(value string) {
			message = hideQuoted(message, value)
			if decoded, err := base64.StdEncoding.DecodeString(value); err == nil {
				message = hideQuoted(message, string(decoded))
			}
		})
		if key, stray := strayKey(secret); stray {
			message = strings.ReplaceAll(hideQuoted(message, key), "["+key+"]", "["+Hidden+"]")
		}
	}
	if t.showValues {
		return message
	}
	settings := scrub.NewSet(shortestSetting)
	eachSetting(obj, func(value string) {
		if value != obj.Name() && value != obj.Namespace() {
			settings.AddWhole(value)
		}
	})
	return settings.Hide(message)
}

// hideQuoted hides a value however short it is.
func hideQuoted(message, value string) string {
	if value == "" {
		return message
	}
	encoded := base64.StdEncoding.EncodeToString([]byte(value))
	return strings.ReplaceAll(strings.ReplaceAll(message, strconv.Quote(value), Hidden), strconv.Quote(encoded), Hidden)
}

// eachSetting visits the free text of an object: not its names, images and keywords, without which a
// message would say nothing.
func eachSetting(obj object.Object, visit func(string)) {
	eachScalar(obj.Get("metadata", "annotations"), visit)
	if !object.BuiltIn(obj.GroupKind()) {
		eachScalar(obj["spec"], visit)
	}
	var walk func(value any)
	walk = func(value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, child := range value {
				if key == "value" || key == "data" || key == "binaryData" || key == "args" || key == "command" {
					eachScalar(child, visit)
				} else {
					walk(child)
				}
			}
		case []any:
			for _, child := range value {
				walk(child)
			}
		}
	}
	walk(map[string]any(obj.Outline()))
}

// eachScalar visits the texts and numbers under a value.
func eachScalar(value any, visit func(string)) {
	switch value := value.(type) {
	case nil, bool:
	case map[string]any:
		for _, child := range value {
			eachScalar(child, visit)
		}
	case []any:
		for _, child := range value {
			eachScalar(child, visit)
		}
	default:
		visit(fmt.Sprint(value))
	}
}

var (
	echo = regexp.MustCompile(`(Invalid value|Unsupported value|Duplicate value): `)
	// The API server follows this refusal with a diff of the two specs.
	podDiff = regexp.MustCompile(`(?s)(pod updates may not change fields other than[^\n]*)\n.*`)
)

// dropEchoes removes the values that Kubernetes' validation quotes, which can be whole pod templates.
func dropEchoes(message string) string {
	message = podDiff.ReplaceAllString(message, "$1")
	var out strings.Builder
	for {
		at := echo.FindStringIndex(message)
		if at == nil {
			return out.String() + message
		}
		out.WriteString(message[:at[1]] + Hidden)
		message = message[at[1]:]
		message = message[valueLength(message):]
	}
}

// valueLength measures the JSON or Go value at the start of text. One that never closes takes all of it.
func valueLength(text string) int {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[' || c == '(':
			depth++
		case depth > 0 && (c == '}' || c == ']' || c == ')'):
			depth--
		case depth == 0 && (c == ':' || c == ',' || c == ']'):
			return i
		}
	}
	return len(text)
}
