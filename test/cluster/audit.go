package cluster

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

const auditLogName = "audit.log"

//go:embed audit-policy.yaml
var auditPolicy []byte

// Request is one request as the API server recorded it.
type Request struct {
	Time        time.Time // When it arrived.
	Verb        string    // get, list, watch, create, update, patch, delete or deletecollection.
	URI         string
	Group       string
	Resource    string // Plural; empty for discovery.
	Subresource string
	Namespace   string
	Name        string
	User        string
	UserAgent   string
	Code        int // Zero for a watch, which is recorded as it starts.
}

// IsWrite reports whether the request asked for a change. A dry run does not.
func (r Request) IsWrite() bool {
	return !slices.Contains([]string{"get", "head", "list", "watch"}, r.Verb) && !strings.Contains(r.URI, "dryRun=")
}

type auditEvent struct {
	RequestReceivedTimestamp time.Time
	Verb                     string
	RequestURI               string
	UserAgent                string
	User                     struct{ Username string }
	ObjectRef                struct{ APIGroup, Resource, Subresource, Namespace, Name string }
	ResponseStatus           struct{ Code int }
}

// AuditLog returns every request so far but the control plane's own, in order
// of arrival. It needs Options.Audit.
func (c *Cluster) AuditLog() ([]Request, error) {
	log, err := os.ReadFile(c.path(auditLogName))
	if err != nil {
		return nil, fmt.Errorf("reading the audit log: %w", err)
	}
	var requests []Request
	for line := range bytes.Lines(log) {
		if !bytes.HasSuffix(line, []byte("\n")) {
			break // The server is still writing it.
		}
		var event auditEvent
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, fmt.Errorf("reading the audit log: %w", err)
		}
		requests = append(requests, Request{
			Time:        event.RequestReceivedTimestamp,
			Verb:        event.Verb,
			URI:         event.RequestURI,
			Group:       event.ObjectRef.APIGroup,
			Resource:    event.ObjectRef.Resource,
			Subresource: event.ObjectRef.Subresource,
			Namespace:   event.ObjectRef.Namespace,
			Name:        event.ObjectRef.Name,
			User:        event.User.Username,
			UserAgent:   event.UserAgent,
			Code:        event.ResponseStatus.Code,
		})
	}
	slices.SortStableFunc(requests, func(a, b Request) int { return a.Time.Compare(b.Time) })
	return requests, nil
}
