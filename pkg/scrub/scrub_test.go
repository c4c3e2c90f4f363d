package scrub_test

import (
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/scrub"
)

func setOf(value string) *scrub.Set {
	set := scrub.NewSet(scrub.Shortest{Value: 4, Line: 8, InWord: 8})
	set.Add(value)
	return set
}

func TestHide(t *testing.T) {
	const address = "postgres://app:abc/Xy9@orders-db2.example.com:5432/orders"
	for name, c := range map[string]struct{ value, message, want string }{
		"a quoted piece":       {"abc/def", `invalid port ":abc" after host`, `invalid port "@" after host`},
		"a cut value":          {"correcthorsebattery", "got correcthor...", "got @..."},
		"a random piece":       {"ghp_A1b2C3d4E5f6G7h8I9j0", "token ending 7h8I9j0", "token ending @"},
		"the password of many": {address, "password abc/Xy9 is weak", "password @ is weak"},
		"a word of a value":    {address, "postgres is starting", "postgres is starting"},
		"a name in a value":    {address, `Service/orders-db2: "orders-db2" is invalid`, `Service/orders-db2: "orders-db2" is invalid`},
		"a name as the value":  {"orders-db2", "got orders-db2", "got @"},
		"a line of a file":     {"a: 1\npassword: open\n", "at password: open, a: 1, bad password", "at @, a: 1, bad password"},
		"a decoded value":      {"p%40ss", "got p@ss", "got @"},
		"inside a word":        {"name", "name in a namespace", "@ in a namespace"},
		"too short":            {"the", "the end", "the end"},
		"hidden already":       {"sensitive-1", "got (sensitive)", "got @"},
	} {
		want := strings.ReplaceAll(c.want, "@", scrub.Hidden)
		assert.Equal(t, want, setOf(c.value).Hide(c.message, "orders-db2"), name)
		assert.Equal(t, want, setOf(c.value).In(c.message).Hide(c.message, "orders-db2"), name)
	}
}

func TestNoEncodingOfAValueSurvivesInsideALongerText(t *testing.T) {
	encodings := []func(string) string{
		strconv.Quote, url.QueryEscape, url.PathEscape, strings.ToUpper,
		func(text string) string { return url.UserPassword("user", text).String() },
		func(text string) string { return hex.EncodeToString([]byte(text)) },
		func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) },
		func(text string) string { return base64.URLEncoding.EncodeToString([]byte(text)) },
	}
	around := rapid.StringMatching(`[a-c:]{0,4}`)
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching(`[w-zW-Z7-9/+ @%#?'"é]{10,30}`).Draw(t, "value")
		encode := rapid.SampledFrom(encodings).Draw(t, "encoding")
		before, after := around.Draw(t, "before"), around.Draw(t, "after")
		left := strings.ReplaceAll(setOf(value).Hide(encode(before+value+after)), scrub.Hidden, "")
		// Base64 has a digit at each end that is partly the value's, and padding.
		require.LessOrEqual(t, len(left), len(encode(before))+len(encode(after))+4, left)
	})
}
