package forgetest

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// Proxy stands on loopback in front of a World's API, to count requests and to break them.
// Git's own traffic passes through, neither counted nor broken.
type Proxy struct {
	// URL replaces the target in Settings.
	URL string

	server  *httptest.Server
	forward *httputil.ReverseProxy

	mu       sync.Mutex
	requests []string
	faults   []*fault
	pageCap  int
}

// fault loses the answer if it has no status.
type fault struct {
	method, pathPart string
	status, times    int
}

// NewProxy starts a Proxy that ends with the test.
func NewProxy(t testing.TB, target string) *Proxy {
	t.Helper()
	proxy, err := StartProxy(target)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(proxy.Close)
	return proxy
}

// StartProxy starts a Proxy that the caller must Close.
func StartProxy(target string) (*Proxy, error) {
	to, err := url.Parse(target)
	if err != nil || to.Host == "" {
		return nil, fmt.Errorf("the proxy's target %q is not a URL", target)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the proxy: %w", err)
	}
	theirs, ours := to.Scheme+"://"+to.Host, "http://"+listener.Addr().String()
	p := &Proxy{URL: ours + to.EscapedPath()}
	p.forward = &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host, r.Out.Host = to.Scheme, to.Host, ""
		},
		ModifyResponse: func(r *http.Response) error {
			for _, name := range []string{"Link", "Location"} {
				for i, value := range r.Header[name] {
					r.Header[name][i] = strings.ReplaceAll(value, theirs, ours)
				}
			}
			return nil
		},
	}
	p.server = &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(p.serve)}}
	p.server.Start()
	return p, nil
}

// Close stops the Proxy.
func (p *Proxy) Close() { p.server.Close() }

// Requests returns the requests since the last call, each as "METHOD path", broken ones included.
func (p *Proxy) Requests() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	requests := p.requests
	p.requests = nil
	return requests
}

// Fail answers that many matching requests with the status, and does not forward them.
// An empty method or pathPart matches any, and a negative number lasts until Heal.
func (p *Proxy) Fail(method, pathPart string, status, times int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.faults = append(p.faults, &fault{method, pathPart, status, times})
}

// Lose forwards the next matching request, and hangs up instead of answering.
func (p *Proxy) Lose(method, pathPart string) { p.Fail(method, pathPart, 0, 1) }

// Heal forgets what Fail and Lose have yet to break.
func (p *Proxy) Heal() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.faults = nil
}

// capPages makes the server seem to allow only small pages, for lists that are slow to fill.
func (p *Proxy) capPages(size int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pageCap = size
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	switch broken := p.admit(r); {
	case broken == nil:
		p.forward.ServeHTTP(w, r)
	case broken.status == 0:
		p.forward.ServeHTTP(httptest.NewRecorder(), r)
		hangUp(w)
	default:
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(broken.status)
		fmt.Fprintf(w, `{"message":%q}`, http.StatusText(broken.status))
	}
}

// admit records a request, and returns the fault that it meets, if any.
func (p *Proxy) admit(r *http.Request) *fault {
	path := r.URL.EscapedPath()
	isGit := func(end string) bool { return strings.HasSuffix(path, end) }
	if slices.ContainsFunc([]string{"/info/refs", "/git-upload-pack", "/git-receive-pack"}, isGit) {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests = append(p.requests, r.Method+" "+path)
	for _, name := range []string{"per_page", "limit"} {
		if query := r.URL.Query(); p.pageCap > 0 && query.Has(name) {
			query.Set(name, strconv.Itoa(p.pageCap))
			r.URL.RawQuery = query.Encode()
		}
	}
	for _, f := range p.faults {
		if f.times != 0 && (f.method == "" || f.method == r.Method) && strings.Contains(path, f.pathPart) {
			f.times--
			return f
		}
	}
	return nil
}

// hangUp begins an answer first, or net/http would quietly send a GET again.
func hangUp(w http.ResponseWriter) {
	connection, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	_, _ = io.WriteString(connection, "HTTP/") // the answer is lost either way
	connection.Close()
}
