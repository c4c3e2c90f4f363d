package cluster

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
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

// auditReader keeps what it has parsed, as the log of a shared cluster grows long and is asked for often.
type auditReader struct {
	mu       sync.Mutex
	offset   int64
	requests []Request
}

// AuditLog returns every request so far but the control plane's own, in order
// of arrival. It needs Options.Audit.
func (c *Cluster) AuditLog() ([]Request, error) {
	c.audit.mu.Lock()
	defer c.audit.mu.Unlock()
	if err := c.audit.catchUp(c.path(auditLogName)); err != nil {
		return nil, fmt.Errorf("reading the audit log: %w", err)
	}
	return slices.Clone(c.audit.requests), nil
}

func (a *auditReader) catchUp(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Seek(a.offset, io.SeekStart); err != nil {
		return err
	}
	log, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	for line := range bytes.Lines(log) {
		if !bytes.HasSuffix(line, []byte("\n")) {
			break // The server is still writing it.
		}
		var event auditEvent
		if err := json.Unmarshal(line, &event); err != nil {
			return err
		}
		a.offset += int64(len(line))
		a.requests = append(a.requests, Request{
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
	slices.SortStableFunc(a.requests, func(x, y Request) int { return x.Time.Compare(y.Time) })
	return nil
}
