package source

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"
)

const (
	fetchDeadline = 2 * time.Minute // for all attempts together
	fetchAttempts = 4
	maxRedirects  = 10
	firstBackoff  = 200 * time.Millisecond
)

// silenceLimit is how long a server may send nothing. Tests shorten it.
var silenceLimit = 15 * time.Second

// client keeps credentials from the target of a redirect. Go's own would send the query as the referrer,
// and the login to any port, scheme or subdomain of the host.
var client = &http.Client{CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
	if len(earlier) == maxRedirects {
		return fmt.Errorf("stopped after %d redirects", maxRedirects)
	}
	next.Header.Del("Referer")
	if !mayShareLogin(earlier[0].URL, next.URL) {
		next.Header.Del("Authorization")
	}
	return nil
}}

// mayShareLogin reports whether two URLs are of one server, and the second is as well protected as the first.
func mayShareLogin(given, other *url.URL) bool {
	return other.Host == given.Host && (other.Scheme == given.Scheme || other.Scheme == "https")
}

func isURL(location string) bool {
	return strings.HasPrefix(location, "http://") || strings.HasPrefix(location, "https://")
}

func parseURL(location string) (*url.URL, error) {
	u, err := url.Parse(location)
	if err != nil || u.Host == "" {
		// The parser's message quotes the URL, and so its password.
		return nil, errors.New("a URL is malformed: check its host, and percent-encode special characters in its credentials")
	}
	return u, nil
}

// publicPart leaves out the credentials and the query.
func publicPart(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}

func (l *lister) remote(ctx context.Context, name, location string) ([]Entry, error) {
	u, err := parseURL(location)
	if err != nil {
		return nil, err
	}
	origin := publicPart(u)
	if name == "" {
		name = path.Base("/" + u.Host + u.EscapedPath())
	}

	data, err := fetch(ctx, location, Login{})
	if err == nil {
		err = l.reserve(int64(len(data)))
	}
	if err == nil && isWebPage(data) && (l.Manifests || path.Ext(name) != ".html") {
		err = errors.New("the answer is an HTML page: use the address of the raw file, and check whether it needs a login")
	}
	if err != nil {
		return nil, fmt.Errorf("fetching %s: %w", origin, err)
	}
	return []Entry{{Name: name, Origin: origin, Named: true, Read: func() ([]byte, error) { return data, nil }}}, nil
}

// isWebPage goes by content, as some servers label every file text/html.
func isWebPage(data []byte) bool {
	return strings.HasPrefix(http.DetectContentType(data), "text/html")
}

func withFetchDeadline(ctx context.Context) (context.Context, func()) {
	return context.WithTimeoutCause(ctx, fetchDeadline, fmt.Errorf("not finished after %s", fetchDeadline))
}

func fetch(ctx context.Context, location string, login Login) ([]byte, error) {
	ctx, cancel := withFetchDeadline(ctx)
	defer cancel()
	for attempt := 1; ; attempt++ {
		data, err := get(ctx, location, login)
		failure, retryable := errors.AsType[retryableError](err)
		if !retryable {
			return data, err
		}
		if attempt == fetchAttempts {
			return nil, fmt.Errorf("%w (tried %d times)", err, attempt)
		}
		if deadline, _ := ctx.Deadline(); failure.after > time.Until(deadline) {
			return nil, fmt.Errorf("%w, and asked for a pause of %s", err, failure.after.Round(time.Second))
		}
		select {
		case <-time.After(max(failure.after, firstBackoff<<(attempt-1))):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// retryableError is a failure that another attempt may not meet.
type retryableError struct {
	error
	// after is the pause that the server asked for.
	after time.Duration
}

// statusError is an answer other than success.
type statusError int

func (s statusError) Error() string {
	return fmt.Sprintf("the server answered %d %s", int(s), http.StatusText(int(s)))
}

func (s statusError) needsLogin() bool {
	return s == http.StatusUnauthorized || s == http.StatusForbidden
}

// retryAfter reads the header, which gives seconds or a date.
func retryAfter(header http.Header) time.Duration {
	text := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(text); err == nil {
		return time.Until(date)
	}
	return 0
}

func get(ctx context.Context, location string, login Login) ([]byte, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	limit := silenceLimit
	silence := time.AfterFunc(limit, func() { cancel(fmt.Errorf("the server sent nothing for %s", limit)) })
	defer silence.Stop()

	req, err := http.NewRequestWithContext(ctx, http.MethodGet, location, nil)
	if err != nil {
		return nil, transportError(ctx, err)
	}
	if login != (Login{}) {
		req.SetBasicAuth(login.Username, login.Password)
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, transportError(ctx, err)
	}
	defer func() { _ = resp.Body.Close() }()

	if code := resp.StatusCode; code/100 != 2 {
		if code >= 500 || code == http.StatusTooManyRequests || code == http.StatusRequestTimeout {
			return nil, retryableError{statusError(code), retryAfter(resp.Header)}
		}
		return nil, statusError(code)
	}
	if resp.ContentLength > MaxBytes {
		return nil, errTooLarge
	}
	var body bytes.Buffer
	for chunk := make([]byte, 32<<10); body.Len() <= MaxBytes; silence.Reset(limit) {
		n, err := resp.Body.Read(chunk)
		body.Write(chunk[:n])
		if errors.Is(err, io.EOF) {
			return body.Bytes(), nil
		}
		if err != nil {
			return nil, transportError(ctx, err)
		}
	}
	return nil, errTooLarge
}

func transportError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	err = withoutURL(err)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return err
	}
	return retryableError{error: err}
}

// withoutURL unwraps a url.Error, which prints the user name and the query.
func withoutURL(err error) error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return urlErr.Err
	}
	return err
}
