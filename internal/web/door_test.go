package web

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
)

func TestNothingButHealthIsOpen(t *testing.T) {
	r := newRig(t)
	all := routes()
	all["GET /static/app.js"] = nil
	for pattern := range all {
		line, want := regexp.MustCompile(`\{.*?\}`).ReplaceAllString(pattern, "1"), http.StatusUnauthorized
		if line == "GET /api/health" {
			want = http.StatusOK
		}
		for _, given := range []string{"", "Bearer ", "Bearer wrong", "Basic " + token} {
			if got := r.send(line, "", "Authorization", given, "Cookie", "aiteam-8080="+token).Code; got != want {
				t.Errorf("%s with %q: status %d, want %d", line, given, got, want)
			}
		}
	}
	for _, line := range []string{"GET /api/status?token=" + token, "GET /?token=wrong", "GET /api/health/../status", "POST /?token=" + token} {
		if got := r.send(line, "").Code; got != http.StatusUnauthorized {
			t.Errorf("%s: status %d", line, got)
		}
	}
}

func TestTheCookieAloneOnlyReads(t *testing.T) {
	r := newRig(t)
	answer := r.send("GET /board?q=x&token="+token, "")
	place, key, _ := strings.Cut(answer.Header().Get("Location"), "#key=")
	cookie, err := http.ParseSetCookie(answer.Header().Get("Set-Cookie"))
	r.check(err)
	if place != "/board?q=x" || cookie.Name != "aiteam-8080" || !cookie.HttpOnly || cookie.Value == token || cookie.Value == key {
		t.Fatalf("the link led to %q with %v", place, cookie)
	}
	jar := cookie.Name + "=" + cookie.Value
	if page := r.send("GET /", "", "Cookie", jar); page.Code != http.StatusOK || strings.Contains(page.Body.String(), key) || strings.Contains(page.Body.String(), token) {
		t.Errorf("the page has status %d, or gives away more than the cookie", page.Code)
	}
	for _, c := range []struct {
		status  int
		headers []string
	}{
		{http.StatusForbidden, []string{"Cookie", jar}},
		{http.StatusForbidden, []string{"Cookie", jar, keyHeader, cookie.Value}},
		{http.StatusUnauthorized, []string{keyHeader, key}},
		{http.StatusUnauthorized, []string{"Authorization", "Bearer " + cookie.Value}},
		{http.StatusForbidden, []string{"Cookie", jar, keyHeader, key, "Sec-Fetch-Site", "same-site"}},
		{http.StatusForbidden, []string{"Authorization", "Bearer " + token, "Origin", "http://127.0.0.1:3000"}},
		{http.StatusOK, []string{"Cookie", "aiteam-8080=planted; " + jar, keyHeader, key, "Sec-Fetch-Site", "same-origin"}},
	} {
		if got := r.send("POST /api/pause", "", c.headers...).Code; got != c.status {
			t.Errorf("%v: status %d, want %d", c.headers, got, c.status)
		}
	}
	if r.restart(); r.send("GET /", "", "Cookie", jar).Code != http.StatusUnauthorized {
		t.Error("the cookie outlived its server")
	}
	if place := r.send("GET http://127.0.0.1//elsewhere.example/?token="+token, "").Header().Get("Location"); !strings.HasPrefix(place, "/elsewhere") {
		t.Errorf("the link led to %q", place)
	}
}

func TestForeignHostsAreRefused(t *testing.T) {
	r := newRig(t)
	r.Hosts = []string{"team.example"}
	r.restart()
	for host, known := range map[string]bool{
		"localhost:9000": true, "[::1]:8080": true, "Team.example": true,
		"rebound.example:8080": false, "localhost.example": false, "192.0.2.1:8080": false, "": false,
	} {
		answer := r.send("GET /api/health", "", "Host", host, "Authorization", "Bearer "+token)
		if (answer.Code == http.StatusOK) != known || answer.Header().Get("Content-Security-Policy") != policy {
			t.Errorf("%q: status %d with %v", host, answer.Code, answer.Header())
		}
	}
}
