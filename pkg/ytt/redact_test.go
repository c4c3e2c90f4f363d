package ytt

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestErrorsKeepThePlaceAndLoseTheValue(t *testing.T) {
	const secret = "hunter2"
	inTree(t, texts{
		"schema.yml":  "#@data/values-schema\n---\ndb:\n  port: 0\n  #@schema/validation (\"long\", lambda v: v == \"\" or fail(\"got \" + v))\n  user: \"\"\n",
		"int.yml":     loadData + "a: #@ int(data.values.pw)\n",
		"encoded.yml": loadData + "#@ load(\"@ytt:base64\", \"base64\")\n#@ fail(base64.encode(data.values.pw))\n",
		"lib.star":    "x = 1\ny = int('x')\n",
		"values.yml":  "db:\n  port: " + secret + "\n",
	})
	schema := []string{"schema.yml"}

	for name, c := range map[string]struct {
		req  Request
		want []string
	}{
		"schema, values":       {Request{Files: schema, Values: texts{"db.port": secret}}, []string{"db.port=(sensitive)", "found: string", "schema.yml:4"}},
		"schema, many lines":   {Request{Files: schema, Values: texts{"db.port": "a\n" + secret + "\n|\n" + secret}}, []string{"db.port=", "expected: integer"}},
		"schema, values_yaml":  {Request{Files: schema, ValuesYAML: texts{"db": `{"port":"` + secret + `"}`}}, []string{`values_yaml["db"]:2`, `"port": (sensitive)`}},
		"schema, data_values":  {Request{Files: schema, DataValues: []string{"\"db\":\n  \"port\": \"" + secret + "\"\n"}}, []string{"data_values[0]:", `"port": (sensitive)`}},
		"schema, JSON":         {Request{Files: schema, DataValues: []string{`{"db":{"port":"` + secret + `"}}`}}, []string{`"port": (sensitive)`}},
		"schema, values_files": {Request{Files: schema, ValuesFiles: []string{"values.yml"}}, []string{"values.yml:", "2 |   port: (sensitive)"}},
		"schema, config_yaml":  {Request{Files: schema, ConfigYAML: "#@data/values\n---\ndb:\n  port: " + secret + "\n"}, []string{"stdin.yml:", "4 |   port: (sensitive)"}},
		"validation":           {Request{Files: schema, Values: texts{"db.user": secret}}, []string{"db.user", "must be: long", "got (sensitive)"}},
		"a builtin's message":  {Request{Files: []string{"int.yml"}, Values: texts{"pw": secret}}, []string{"int.yml:2 | a: #@ int(data.values.pw)"}},
		"base64":               {Request{Files: []string{"encoded.yml"}, Values: texts{"pw": secret}}, []string{"fail: (sensitive)"}},
		"a literal in code":    {Request{ConfigYAML: "a: 1\nb: #@ int(\"" + secret + "\")\n"}, []string{"stdin.yml:2 | b: (sensitive)"}},
		"a literal in .star":   {Request{InlineFiles: texts{"a.star": "x = int('" + secret + "')"}}, []string{"a.star:1"}},
		"a public .star":       {Request{Files: []string{"lib.star"}, Values: texts{"pw": secret}}, []string{"lib.star:2 | y = int('x')"}},
		"a text template":      {Request{InlineFiles: texts{"a.txt": secret + " (@= missing @)"}}, []string{"undefined: missing", "a.txt:1"}},
		"a renamed file":       {Request{ConfigYAML: "a: #@ missing + \"" + secret + "\"", FileMarks: []string{"stdin.yml:path=b.yml"}}, []string{"b.yml:1"}},
		"read as an alias":     {Request{ConfigYAML: "a: *" + secret}, []string{"stdin.yml", "unknown anchor"}},
		"an alias in a value":  {Request{ValuesYAML: texts{"pw": "*" + secret}}, []string{"'pw'", "unknown anchor"}},
		"read as a comment":    {Request{ConfigYAML: "#@ x = 1\na: b #" + secret}, []string{"stdin.yml", "line 2", "'#!' for comments"}},
		"a wrong tag":          {Request{ConfigYAML: "a: !!int " + secret}, []string{"cannot decode"}},
		"strict":               {Request{ConfigYAML: "a: b " + secret, Strict: true}, []string{"explicitly quoted"}},
		"a written message":    {Request{ConfigYAML: "a: " + secret + "\n#@ fail(\"set the region\")\n"}, []string{"fail: set the region", "stdin.yml:2"}},
		"an overlay": {
			Request{ConfigYAML: "#@ load(\"@ytt:overlay\", \"overlay\")\na: 1\n#@overlay/match by=overlay.all\n---\npassword: " + secret},
			[]string{"key 'password'", "stdin.yml:5", "to be 1, but was 0"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Render(t.Context(), c.req)
			require.Error(t, err)
			assert.NotContains(t, err.Error(), secret)
			for _, want := range c.want {
				assert.Contains(t, err.Error(), want)
			}
		})
	}
}

func TestNoValueShowsHoweverItIsSpelt(t *testing.T) {
	inTree(t, texts{
		"schema.yml": "#@data/values-schema\n---\npw: 0\n",
		"fail.yml":   loadData + "#@ fail(\"bad \" + data.values.pw)\n",
		"repr.yml":   loadData + "a: #@ {}[data.values.pw]\n",
	})
	noise := rapid.StringOfN(rapid.SampledFrom([]rune("ab1 \n\t\"'\\:|#=é")), 0, 6, -1)
	rapid.Check(t, func(t *rapid.T) {
		const core = "Zq7Zq7Zq7"
		_, err := Render(context.Background(), Request{
			Files:  []string{rapid.SampledFrom([]string{"schema.yml", "fail.yml", "repr.yml"}).Draw(t, "file")},
			Values: texts{"pw": noise.Draw(t, "before") + core + noise.Draw(t, "after")},
		})
		require.Error(t, err)
		require.NotContains(t, err.Error(), core)
	})
}

func TestNoPieceOfAValueShows(t *testing.T) {
	call := func(module, expression string) string {
		return loadData + fmt.Sprintf("#@ load(\"@ytt:%s\", %[1]q)\n#@ pw = data.values.pw\na: #@ %s\n", module, expression)
	}
	inTree(t, texts{
		"url.yml":     call("url", `url.parse("postgres://app:" + pw + "@db:port/app")`),
		"escaped.yml": call("url", `url.parse("postgres://app:" + url.query_param_value_encode(pw) + "@db:port/app")`),
		"failed.yml":  call("url", `fail("bad " + url.path_segment_encode(pw))`),
		"basic.yml":   call("base64", `fail(base64.decode(base64.encode("me:" + pw)))`),
		"json.yml":    call("json", `json.decode(pw)`),
		"toml.yml":    call("toml", `toml.decode(pw)`),
		"ip.yml":      call("ip", `ip.parse_cidr(pw)`),
		"regexp.yml":  call("regexp", `regexp.match("(" + pw, "")`),
		"schema.yml":  "#@data/values-schema\n---\npw: a\n",
	})
	requireHidden := func(req Request, place string) {
		t.Helper()
		_, err := Render(t.Context(), req)
		require.ErrorContains(t, err, place)
		assert.NotRegexp(t, "[QZ]|77", err.Error())
	}
	for _, file := range []string{"url.yml", "escaped.yml", "failed.yml", "basic.yml", "json.yml", "toml.yml", "ip.yml", "regexp.yml"} {
		for _, password := range []string{"Q/Z77", "QZ#QZ77", "QZ?Z", "Q%ZZ77", "Q%2FZ77", "QZ Q@Z/77"} {
			requireHidden(Request{Files: []string{file}, Values: texts{"pw": password}}, file+":4")
		}
	}
	for _, values := range []string{"{pw: ab,QZ77!}", "{pw: ab,7777}"} {
		requireHidden(Request{Files: []string{"schema.yml"}, DataValues: []string{values}}, "data_values[0]")
	}
	assert.NotContains(t, fmt.Sprint(render(t, Request{ConfigYAML: "{a: b,QZ77, c: b,QZ77}"}).Warnings), "QZ77")
}
