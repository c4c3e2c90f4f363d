package helm

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/sha3"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"math/big"
	"slices"
	"time"
)

const (
	digits  = "123456789"
	letters = "abcdefghijklmnopqrstuvwxyz"
)

// standIns holds every function whose result differs from call to call. Each gives a fixed result of the right
// shape, for a plan that has to render a value before it is made.
var standIns = map[string]func(standIn) any{
	"randAlphaNum": standIn.letters,
	"randAlpha":    standIn.letters,
	"randAscii":    standIn.letters,
	"randNumeric":  func(s standIn) any { return s.text(digits, s.arguments[0].(int)) },
	"randBytes":    func(s standIn) any { return s.base64(s.arguments[0].(int)) },
	"randInt": func(s standIn) any {
		low, high := s.arguments[0].(int), s.arguments[1].(int)
		return low + s.variant%(high-low)
	},
	"uuidv4": func(s standIn) any {
		text := s.text("abcdef", 30)
		return fmt.Sprintf("%s-%s-4%s-a%s-%s", text[:8], text[8:12], text[12:15], text[15:18], text[18:])
	},
	"shuffle": func(s standIn) any {
		runes := []rune(s.arguments[0].(string))
		at := s.variant % max(1, len(runes))
		return string(slices.Concat(runes[at:], runes[:at]))
	},
	"now":        func(s standIn) any { return s.time() },
	"ago":        func(s standIn) any { return (time.Duration(s.variant) * time.Hour).String() },
	"bcrypt":     func(s standIn) any { return s.bcrypt() },
	"htpasswd":   func(s standIn) any { return fmt.Sprint(s.arguments[0], ":", s.bcrypt()) },
	"encryptAES": func(s standIn) any { return s.base64(32) },

	"genPrivateKey":            func(s standIn) any { return s.certificate().(certificate).Key },
	"genCA":                    standIn.certificate,
	"genCAWithKey":             standIn.certificate,
	"genSelfSignedCert":        standIn.certificate,
	"genSelfSignedCertWithKey": standIn.certificate,
	"genSignedCert":            standIn.certificate,
	"genSignedCertWithKey":     standIn.certificate,
}

// standIn is a call to stand in for. Two variants of it differ in every character that they can.
type standIn struct {
	site      Site
	variant   int
	arguments []any
}

// text depends on the arguments, so that a plan finds what an unknown one reaches. If that turns out as it was
// before, the value is not made anew.
func (s standIn) text(alphabet string, length int) string {
	text := sha3.SumSHAKE128([]byte(s.site.File+s.site.Call+digestArguments(s.arguments)), max(0, length))
	for i, b := range text {
		text[i] = alphabet[(int(b)+s.variant)%len(alphabet)]
	}
	return string(text)
}

func (s standIn) letters() any { return s.text(letters, s.arguments[0].(int)) }

func (s standIn) base64(length int) string {
	return base64.StdEncoding.EncodeToString([]byte(s.text(letters, length)))
}

func (s standIn) bcrypt() string { return "$2a$10$" + s.text(letters, 53) }

func (s standIn) time() time.Time {
	n := s.variant
	return time.Date(2000+n, time.Month(n), n, n, n, n, 0, time.UTC)
}

// certificate is a real one, for whatever parses it. Only Ed25519 keys and signatures can be made from a seed.
func (s standIn) certificate() any {
	seed := sha256.Sum256([]byte(s.text(letters, 32)))
	key := ed25519.NewKeyFromSeed(seed[:])
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "stand-in"}, IsCA: true, BasicConstraintsValid: true,
		NotBefore: s.time(), NotAfter: s.time().AddDate(200, 0, 0),
	}
	// Neither call fails with such a key.
	public, _ := x509.CreateCertificate(nil, template, template, key.Public(), key)
	private, _ := x509.MarshalPKCS8PrivateKey(key)
	return certificate{
		Cert: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: public})),
		Key:  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})),
	}
}
