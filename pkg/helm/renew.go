package helm

import (
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"reflect"
	"slices"
	"time"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// certificate has the fields of Sprig's type of that name.
type certificate struct{ Cert, Key string }

// certificate returns the zero value for a result of any other type.
func (v Value) certificate() (pair certificate) {
	_ = json.Unmarshal(v.Result, &pair)
	return pair
}

// renewalTime leaves a third of a certificate's life, as cert-manager does. It is zero for any other text.
func renewalTime(text string) time.Time {
	block, _ := pem.Decode([]byte(text))
	if block == nil {
		return time.Time{}
	}
	parsed, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return time.Time{}
	}
	return parsed.NotAfter.Add(-parsed.NotAfter.Sub(parsed.NotBefore) / 3)
}

func (v Value) dueBy(moment time.Time) bool { return !v.RenewAt.IsZero() && !v.RenewAt.After(moment) }

func (g *generator) noteRenewal(at time.Time) {
	if !at.IsZero() && (g.renewAt.IsZero() || at.Before(g.renewAt)) {
		g.renewAt = at
	}
}

// isKeyless reports whether an argument is a certificate of Sprig's without its key.
func isKeyless(argument any) bool {
	value := reflect.ValueOf(argument)
	if !value.IsValid() || !value.CanConvert(reflect.TypeFor[certificate]()) {
		return false
	}
	return value.Convert(reflect.TypeFor[certificate]()).Interface().(certificate).Key == ""
}

func (g Generated) withoutKeyless() Generated {
	return slices.DeleteFunc(slices.Clone(g), func(v Value) bool { return !v.RenewAt.IsZero() && v.certificate().Key == "" })
}

// certificatesIn returns the certificates that a Secret holds. Many charts make one only if their lookup does not find it.
func (g Generated) certificatesIn(secret object.Object) (held []Value) {
	all := slices.Clone(g)
	for _, value := range g {
		if value.Previous != nil {
			all = append(all, *value.Previous)
		}
	}
	for _, value := range all {
		if value.RenewAt.IsZero() {
			continue
		}
		encoded := base64.StdEncoding.EncodeToString([]byte(value.certificate().Cert))
		for _, data := range secret.Map("data") {
			if data == encoded {
				held = append(held, value)
			}
		}
	}
	return held
}

// reuses reports whether a lookup may return an object. It hides one with a certificate that is due, so that the chart makes a new one.
func (g *generator) reuses(found object.Object) bool {
	held := g.request.Generated.certificatesIn(found)
	if slices.ContainsFunc(held, func(v Value) bool { return v.dueBy(g.request.RenewBy) }) {
		return false
	}
	for _, value := range held {
		g.noteRenewal(value.RenewAt)
	}
	return true
}
