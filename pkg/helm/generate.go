package helm

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/Masterminds/sprig/v3"
)

var originals = sync.OnceValue(sprig.GenericFuncMap)

// generator stands between a render and the functions whose results differ from call to call.
type generator struct {
	request Request
	sites   *sites
	// templates holds the files that the chart has.
	templates map[string]bool

	values          Generated
	used            map[Site]bool
	made            bool
	madeCertificate bool
	// lacksKey says that a certificate was to be signed by a recovered authority.
	lacksKey bool
	renewAt  time.Time
}

func newGenerator(req Request, sites *sites) *generator {
	return &generator{request: req, sites: sites, values: slices.Clone(req.Generated), used: map[Site]bool{}}
}

func (g *generator) functions() map[string]any {
	functions := map[string]any{"keys": sortedKeys, "values": sortedValues}
	for name := range standIns {
		original := reflect.ValueOf(originals()[name])
		functions[name] = reflect.MakeFunc(original.Type(), func(arguments []reflect.Value) []reflect.Value {
			return g.call(name, original, arguments)
		}).Interface()
	}
	// The machine's time zone must not change a plan, and Sprig formats the present for what is not a time.
	inZone := func(layout string, date any, zone string) string {
		switch date.(type) {
		case time.Time, *time.Time, int, int32, int64:
		default:
			date = functions["now"].(func() time.Time)()
		}
		return originals()["dateInZone"].(func(string, any, string) string)(layout, date, strings.Replace(zone, "Local", "UTC", 1))
	}
	functions["dateInZone"], functions["date_in_zone"] = inZone, inZone
	functions["mustToDate"] = time.Parse
	functions["toDate"] = func(layout, text string) time.Time {
		parsed, _ := time.Parse(layout, text)
		return parsed
	}
	functions["date"] = func(layout string, date any) string { return inZone(layout, date, "UTC") }
	functions["htmlDate"] = func(date any) string { return inZone(time.DateOnly, date, "UTC") }
	functions["htmlDateInZone"] = func(date any, zone string) string { return inZone(time.DateOnly, date, zone) }
	return functions
}

// call panics with its errors, which text/template reports as the function's.
func (g *generator) call(name string, original reflect.Value, arguments []reflect.Value) []reflect.Value {
	site, namesJob := g.sites.next(name)
	plain := make([]any, len(arguments))
	for i, argument := range arguments {
		plain[i] = argument.Interface()
	}
	identifying := plain
	if namesJob {
		// A Job cannot be changed, so charts give it a new name in each upgrade.
		identifying = append(slices.Clip(plain), g.request.Revision)
	}
	value, err := g.value(site, digestArguments(identifying), func() (any, error) {
		if g.lacksKey = slices.ContainsFunc(plain, isKeyless); g.lacksKey {
			return nil, errors.New("the authority has no key")
		}
		if g.request.StandIn != 0 {
			return standIns[name](standIn{site: site, variant: g.request.StandIn, arguments: plain}), nil
		}
		results := original.Call(arguments)
		if len(results) > 1 && !results[1].IsNil() {
			return nil, results[1].Interface().(error)
		}
		return results[0].Interface(), nil
	})

	result := reflect.New(original.Type().Out(0))
	if err == nil && json.Unmarshal(value.Result, result.Interface()) != nil {
		err = errors.New("the value that was kept for this call is damaged")
	}
	if err != nil {
		panic(err)
	}
	if original.Type().NumOut() == 1 {
		return []reflect.Value{result.Elem()}
	}
	return []reflect.Value{result.Elem(), reflect.Zero(original.Type().Out(1))}
}

// value returns what was kept for a call, or keeps what produce gives.
func (g *generator) value(site Site, arguments string, produce func() (any, error)) (Value, error) {
	at := g.find(site)
	if at < 0 {
		at, g.values = len(g.values), append(g.values, Value{})
	}
	value := &g.values[at]
	if previous := value.Previous; value.Arguments != "" && value.Arguments != arguments && previous != nil && previous.Arguments == arguments {
		*value = value.replacedBy(*previous)
	}
	value.Site, g.used[site] = site, true
	// A recovered certificate cannot be from an authority that was only just made.
	if value.Result != nil && value.Arguments == "" && (value.RenewAt.IsZero() || !g.madeCertificate) {
		value.Arguments = arguments
	}
	if value.Arguments != arguments || value.dueBy(g.request.RenewBy) {
		result, err := produce()
		if err != nil {
			return Value{}, err
		}
		if moment, isTime := result.(time.Time); isTime {
			result = moment.UTC()
		}
		made := Value{Site: site, Arguments: arguments}
		if made.Result, err = json.Marshal(result); err != nil {
			return Value{}, err
		}
		made.RenewAt = renewalTime(made.certificate().Cert)
		*value, g.made = value.replacedBy(made), true
		g.madeCertificate = g.madeCertificate || !value.RenewAt.IsZero()
	}
	g.noteRenewal(value.RenewAt)
	return *value, nil
}

// find also follows a call whose file was renamed within its chart.
func (g *generator) find(site Site) int {
	if at := g.values.index(site); at >= 0 {
		return at
	}
	chartOf := func(file string) string { return file[:max(0, strings.LastIndex(file, "templates/"))] }
	return slices.IndexFunc(g.values, func(v Value) bool {
		return v.Call == site.Call && !g.templates[v.File] && chartOf(v.File) == chartOf(site.File)
	})
}

func digestArguments(arguments []any) string {
	encoded, err := json.Marshal(arguments)
	if err != nil {
		encoded = fmt.Append(nil, arguments...)
	}
	sum := sha256.Sum256(encoded)
	return base64.RawStdEncoding.EncodeToString(sum[:16])
}

// Sprig returns keys and values in Go's random order, which would differ in every plan.
func sortedKeys(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		keys = append(keys, slices.Sorted(maps.Keys(dict))...)
	}
	return keys
}

func sortedValues(dict map[string]any) []any {
	values := []any{}
	for _, key := range sortedKeys(dict) {
		values = append(values, dict[key])
	}
	return values
}
