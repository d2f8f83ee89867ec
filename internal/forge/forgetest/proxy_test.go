package forgetest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
)

func TestProxyCountsAndBreaksRequests(t *testing.T) {
	var arrived atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		arrived.Add(1)
		w.Header().Set("Link", fmt.Sprintf("<http://%s%s?page=2>", r.Host, r.URL.EscapedPath()))
	}))
	defer server.Close()
	proxy := NewProxy(t, server.URL+"/api")
	expect := func(path, want string, wantArrived int64) {
		t.Helper()
		got := "lost"
		if response, err := http.Get(proxy.URL + path); err == nil {
			response.Body.Close()
			got = fmt.Sprint(response.StatusCode, response.Header["Link"])
		}
		if count := arrived.Swap(0); got != want || count != wantArrived {
			t.Errorf("%s: got %s with %d forwarded, want %s with %d", path, got, count, want, wantArrived)
		}
	}
	passes := func(path string) { t.Helper(); expect(path, "200 [<"+proxy.URL+path+"?page=2>]", 1) }

	proxy.Fail(http.MethodGet, "/issues", http.StatusBadGateway, 1)
	passes("/a%2Fb")
	expect("/issues", "502 []", 0)
	passes("/issues")
	proxy.Lose("", "")
	passes("/p.git/info/refs")
	expect("/issues", "lost", 1)
	proxy.Fail("", "", http.StatusBadGateway, -1)
	proxy.Heal()
	passes("/last")

	want := []string{"GET /api/a%2Fb", "GET /api/issues", "GET /api/issues", "GET /api/issues", "GET /api/last"}
	if got := proxy.Requests(); !slices.Equal(got, want) || len(proxy.Requests()) > 0 {
		t.Errorf("requests: got %q, want %q and then none", got, want)
	}
}
