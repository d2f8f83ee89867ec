package web

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	keyHeader = "X-Aiteam-Key"
)

var apiPath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(/h/[^/]+)?/api/`) })

// door lets in only whoever has the token.
//
// A browser sends a cookie to every port of a host, and so also to a server that an agent has left
// on loopback. The cookie therefore only reads. To change anything a browser must also send the key,
// which it is given once and keeps in its storage, where only pages from this port can reach it.
// Both die with the process, since anything may listen on the port afterwards.
type door struct {
	token, cookie, key string
	hosts              []string
	origins            http.CrossOriginProtection
	inside             http.Handler
}

func newDoor(token string, hosts []string, inside http.Handler) *door {
	return &door{token: token, cookie: rand.Text(), key: rand.Text(), hosts: hosts, inside: inside}
}

func (d *door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, value := range map[string]string{
		"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer",
		"Cross-Origin-Resource-Policy": "same-origin", "Cross-Origin-Opener-Policy": "same-origin", "Cache-Control": "no-store",
	} {
		w.Header().Set(name, value)
	}
	reads := r.Method == http.MethodGet || r.Method == http.MethodHead
	isAPI := apiPath().MatchString(r.URL.Path)
	scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	hasCookie := slices.ContainsFunc(r.CookiesNamed(cookieName(r)), func(c *http.Cookie) bool { return same(c.Value, d.cookie) })
	switch {
	case !d.knowsHost(r):
		refuse(w, http.StatusForbidden, "this server does not go by that host name; start it with --host NAME if it should")
	case d.origins.Check(r) != nil:
		refuse(w, http.StatusForbidden, "a page from another origin may not change anything here")
	case reads && r.URL.Path == "/api/health", strings.EqualFold(scheme, "Bearer") && same(strings.TrimSpace(bearer), d.token):
		d.inside.ServeHTTP(w, r)
	case reads && !isAPI && same(strings.TrimSpace(r.URL.Query().Get("token")), d.token):
		d.signIn(w, r)
	case hasCookie && (reads || same(r.Header.Get(keyHeader), d.key)):
		d.inside.ServeHTTP(w, r)
	case hasCookie:
		refuse(w, http.StatusForbidden, "this browser may only read; open the link that `aiteam serve` printed")
	case isAPI:
		w.Header().Set("WWW-Authenticate", "Bearer")
		refuse(w, http.StatusUnauthorized, "send the token that `aiteam serve` printed, as `Authorization: Bearer TOKEN`")
	default:
		askForToken(w, r.URL.Query().Has("token"))
	}
}

func same(given, secret string) bool {
	return given != "" && subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}

func cookieName(r *http.Request) string { return "aiteam-" + (&url.URL{Host: r.Host}).Port() }

// knowsHost keeps out a foreign page whose name has been pointed at this machine.
func (d *door) knowsHost(r *http.Request) bool {
	name := (&url.URL{Host: r.Host}).Hostname()
	if address, err := netip.ParseAddr(name); err == nil {
		local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
		if address.IsLoopback() || address.IsUnspecified() || local != nil && local.AddrPort().Addr().Unmap() == address {
			return true
		}
	}
	return strings.EqualFold(name, "localhost") || slices.ContainsFunc(d.hosts, func(host string) bool { return strings.EqualFold(host, name) })
}

// signIn takes the token out of the address. The key goes in the fragment, which reaches no server.
func (d *door) signIn(w http.ResponseWriter, r *http.Request) {
	http.SetCookie(w, &http.Cookie{Name: cookieName(r), Value: d.cookie, Path: "/", MaxAge: 90 * 24 * 3600,
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: r.Header.Get("X-Forwarded-Proto") == "https"})
	query := r.URL.Query()
	query.Del("token")
	w.Header().Set("Location", (&url.URL{Path: path.Clean(r.URL.Path), RawQuery: query.Encode(), Fragment: "key=" + d.key}).String())
	w.WriteHeader(http.StatusSeeOther)
}

// askForToken writes the one page that is shown without a token, which can therefore load no other file.
func askForToken(w http.ResponseWriter, wasWrong bool) {
	page, _ := files.ReadFile("pages/signin.txt") // it is embedded
	_, style, _ := strings.Cut(string(page), "<style>")
	style, _, _ = strings.Cut(style, "</style>")
	digest := sha256.Sum256([]byte(style))
	w.Header().Set("Content-Security-Policy", strings.Replace(policy, "style-src 'self'",
		fmt.Sprintf("style-src 'sha256-%s'", base64.StdEncoding.EncodeToString(digest[:])), 1))
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("WWW-Authenticate", "Bearer")
	w.WriteHeader(http.StatusUnauthorized)
	if wasWrong {
		page = []byte(strings.Replace(string(page), " hidden>", ">", 1))
	}
	_, _ = w.Write(page) // the client is gone
}
