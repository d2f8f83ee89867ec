package gitea_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"aiteam/internal/forge"
	"aiteam/internal/forge/forgetest"
	"aiteam/internal/forge/gitea"
)

func TestNewNamesTheWrongSetting(t *testing.T) {
	for _, c := range []struct{ url, project, want string }{
		{"", "a/b", "GITEA_URL"},
		{"gitea.example.com", "a/b", "GITEA_URL"},
		{"https://bot:secret@gitea.example.com", "a/b", "GITEA_URL"},
		{"https://gitea.example.com", "a/", "GITEA_REPO"},
		{"https://gitea.example.com", "a/a/b", "GITEA_REPO"},
	} {
		_, err := gitea.New(forge.Settings{URL: c.url, Project: c.project})
		if _, refused := errors.AsType[*forge.Refused](err); !refused || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q, %q: got %v, want a refusal that names %s and no password", c.url, c.project, err, c.want)
		}
	}
}

func TestErrorsHoldNoToken(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprintf(w, `{"message":"%s has no %s"}`, r.URL.Path, r.Header.Get("Authorization"))
	}))
	defer server.Close()
	for _, typed := range []string{"/git", "/git/", "/git/api/v1/"} {
		opened, err := gitea.New(forge.Settings{URL: server.URL + typed, Project: "a/b", Token: "secret", Client: server.Client()})
		forgetest.OK(t, err)
		if _, err := opened.Describe(t.Context()); err == nil || !strings.Contains(err.Error(), " /git/api/v1/user has no token [token]") {
			t.Errorf("%s: got %v", typed, err)
		}
	}
}
