package gitlabtest

import (
	"net/http"
	"testing"

	"aiteam/internal/forge/forgetest"
)

func TestWhatGitLabWouldNotUnderstandIsAViolation(t *testing.T) {
	server, err := Start(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	for path, violates := range map[string]bool{
		"acme%2Fshop/issues?state=opened":   false,
		"42/issues/7":                       false,
		"acme/shop/issues":                  true,
		"42/pulls":                          true,
		"42/issues?since=2020-01-01":        true,
		"42/issues?state=open":              true,
		"42/issues?updated_after=yesterday": true,
	} {
		before := len(server.Violations())
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL()+"/api/v4/projects/"+path, nil)
		if err != nil {
			t.Fatal(err)
		}
		request.Header.Set("Private-Token", forgetest.Bot.Token())
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if got := len(server.Violations()) > before; got != violates {
			t.Errorf("%s: a violation is %v, want %v", path, got, violates)
		}
	}
}
