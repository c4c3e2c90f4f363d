package mask

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Hidden stands in for a value in a message.
const Hidden = "(sensitive)"

// Text removes secret values from messages. It is safe for concurrent use.
type Text struct {
	fields     Fields
	showValues bool

	mu sync.Mutex
	// objects are searched only once there is a message, which most runs never have.
	objects  []object.Object
	read     int
	values   map[string]bool
	replacer *strings.Replacer
}

// NewText returns a masker that knows no values yet. Unless showValues is set, the settings of an object
// count as secret in messages about it, as they may have come from sensitive variables.
func NewText(showValues bool) *Text {
	return &Text{showValues: showValues, values: map[string]bool{}}
}

// Use adds an app's own mask rules. It comes before any use of the masker from several goroutines.
func (t *Text) Use(fields Fields) { t.fields, t.read, t.replacer = fields, 0, nil }

// Learn adds the secret values of objects, which must not change afterwards.
func (t *Text) Learn(objects ...object.Object) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.objects = append(t.objects, objects...)
}

// Clean removes every known secret value from a message. Values under four characters are left to About:
// they occur everywhere by chance, and masking them there would give them away.
func (t *Text) Clean(message string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	known := len(t.values)
	for _, obj := range t.objects[t.read:] {
		for _, secret := range t.fields.In(obj) {
			if !isPublicAnnotation(secret) {
				addScalars(t.values, secret.Value, 4)
			}
		}
	}
	if t.read = len(t.objects); t.replacer == nil || len(t.values) > known {
		t.replacer = replacerFor(t.values)
	}
	return t.replacer.Replace(message)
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

	short := map[string]bool{}
	for _, secret := range secrets {
		addScalars(short, secret.Value, 1)
	}
	for value := range short {
		message = strings.ReplaceAll(message, strconv.Quote(value), Hidden)
	}
	if t.showValues {
		return message
	}
	settings := map[string]bool{}
	addSettings(settings, obj)
	return replacerFor(settings).Replace(message)
}

// addSettings collects the free text of an object: not its names, images and keywords, without which a
// message would say nothing.
func addSettings(values map[string]bool, obj object.Object) {
	const shortest = 6
	addScalars(values, obj.Get("metadata", "annotations"), shortest)
	if !object.BuiltIn(obj.GroupKind()) {
		addScalars(values, obj["spec"], shortest)
	}
	var walk func(value any)
	walk = func(value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, child := range value {
				if key == "value" || key == "data" || key == "binaryData" || key == "args" || key == "command" {
					addScalars(values, child, shortest)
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
	delete(values, obj.Name())
	delete(values, obj.Namespace())
}

// addScalars adds each scalar under a value in all the forms that a message may quote it in.
func addScalars(values map[string]bool, value any, shortest int) {
	switch value := value.(type) {
	case nil, bool:
	case map[string]any:
		for _, child := range value {
			addScalars(values, child, shortest)
		}
	case []any:
		for _, child := range value {
			addScalars(values, child, shortest)
		}
	default:
		texts := []string{fmt.Sprint(value)}
		if decoded, err := base64.StdEncoding.DecodeString(texts[0]); err == nil {
			texts = append(texts, string(decoded))
		}
		for _, text := range texts {
			if len(text) < shortest {
				continue
			}
			quoted := strconv.Quote(text)
			asJSON, _ := json.Marshal(text)
			for _, form := range []string{
				text, base64.StdEncoding.EncodeToString([]byte(text)), quoted[1 : len(quoted)-1], string(asJSON[1 : len(asJSON)-1]),
			} {
				values[form] = true
			}
			for line := range strings.Lines(text) {
				if line = strings.TrimSpace(line); len(line) >= max(shortest, 8) || line == strings.TrimSpace(text) && len(line) >= shortest {
					values[line] = true
				}
			}
		}
	}
}

func replacerFor(values map[string]bool) *strings.Replacer {
	// Longest first, so that a value that starts with another is hidden whole.
	sorted := slices.SortedFunc(maps.Keys(values), func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	pairs := make([]string, 0, 2*len(sorted))
	for _, value := range sorted {
		pairs = append(pairs, value, Hidden)
	}
	return strings.NewReplacer(pairs...)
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
