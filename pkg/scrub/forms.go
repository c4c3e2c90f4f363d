package scrub

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"strconv"
	"strings"
)

// shortestVaried keeps the variants of a short value from matching ordinary words.
const shortestVaried = 8

// readings returns a value, and what it says if it is encoded itself.
func readings(value string) []string {
	texts := []string{value}
	if decoded, err := base64.StdEncoding.DecodeString(value); err == nil {
		texts = append(texts, string(decoded))
	}
	if decoded, err := url.PathUnescape(value); err == nil && decoded != value {
		texts = append(texts, decoded)
	}
	return texts
}

// spellings returns a text as Go, JSON, YAML, URLs and base64 write it.
func spellings(text string) []string {
	quoted := strconv.Quote(text)
	asJSON, _ := json.Marshal(text) // Every string has a JSON form.
	query := url.QueryEscape(text)
	return []string{
		text, quoted[1 : len(quoted)-1], string(asJSON[1 : len(asJSON)-1]), strings.ReplaceAll(text, "'", "''"),
		query, strings.ReplaceAll(query, "+", "%20"), url.PathEscape(text), url.User(text).String(),
		base64.StdEncoding.EncodeToString([]byte(text)), base64.RawURLEncoding.EncodeToString([]byte(text)),
	}
}

// variants returns a text in hexadecimal, in either case, and as part of a longer text in base64, as
// "user:password" is.
func variants(text string) []string {
	forms := []string{hex.EncodeToString([]byte(text))}
	if len(text) >= shortestVaried {
		forms = append(forms, strings.ToUpper(text), strings.ToLower(text))
	}
	if len(text) < shortestRun {
		return forms
	}
	for offset := range 3 {
		data := append(make([]byte, offset), text...)
		// A digit holds six bits. Those at both ends also depend on the text around.
		first, last := (offset*8+5)/6, len(data)*8/6
		forms = append(forms, base64.RawStdEncoding.EncodeToString(data)[first:last], base64.RawURLEncoding.EncodeToString(data)[first:last])
	}
	return forms
}
