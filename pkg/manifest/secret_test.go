package manifest

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const secretHead = "apiVersion: v1\nkind: Secret\n"

func TestErrorsAboutASecretGiveThePlaceAndNotTheText(t *testing.T) {
	const named = "metadata: {name: a}\n"
	for body, want := range map[string]string{
		named + "stringData: {password: ab,zq7!}":             "a.yml:4: entry 2 of the Secret's stringData has no value",
		named + "stringData: {é: é, password: ab,zq7}":        "a.yml:4: entry 3 of the Secret's stringData has no value",
		named + "data: {a: ab,zq7,\n  b: ab,zq7}":             "a.yml:4: entry 2 of the Secret's data has no value",
		named + "stringData: {password: ab,zq7!: x}":          "a.yml:4: a key of the Secret's stringData is not made of",
		named + "stringData:\n  password: ab\n  zq7!: null":   "a.yml:6: a key of the Secret's stringData is not made of",
		named + "x: &x {a: b,zq7!}\ndata: *x":                 "a.yml:5: a key of the Secret's data is not made of",
		"metadata: {name: a, annotations: {token: ab,zq7!}}":  "a.yml:3: entry 2 of the Secret's metadata.annotations has no value",
		named + `stringData: {"user=zq7 password=zq7": "on"}`: "a.yml:4: a key of the Secret's stringData is not made of",
	} {
		_, warnings, err := Parse(t.Context(), files(secretHead+body))
		require.ErrorContains(t, err, want)
		assert.NotContains(t, fmt.Sprint(err, warnings), "zq7")
	}
}

func TestASecretMayHaveEmptyValues(t *testing.T) {
	for _, data := range []string{`{a: "x,y", b: , c : , "d": , .e_f: null}`, "\n  a:\n  b: x,y", "{}", ""} {
		_, _, err := Parse(t.Context(), files(secretHead+"metadata: {name: a}\nstringData: "+data))
		assert.NoError(t, err, data)
	}
}
