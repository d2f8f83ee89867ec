package forgetest

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/cgi"
	"os/exec"
	"slices"
	"strings"
)

// serveGit answers git's smart HTTP protocol. The password is a token, under any name.
func (s *Store) serveGit(w http.ResponseWriter, r *http.Request) {
	needs := MayRead
	if strings.HasSuffix(r.URL.RequestURI(), "git-receive-pack") {
		needs = MayWrite
	}
	_, token, _ := r.BasicAuth()
	person, known := TokenHolder(token)
	switch {
	case s.Public && needs == MayRead:
	case !known:
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		http.Error(w, "access denied", http.StatusUnauthorized)
		return
	case s.Rights[person] < needs:
		http.Error(w, "access denied", http.StatusForbidden)
		return
	}
	if err := s.runGitBackend(w, r, person); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	if needs == MayWrite && r.Method == http.MethodPost {
		if err := s.followBranches(person); err != nil {
			s.Violation("follow a push: %v", err)
		}
	}
}

func (s *Store) runGitBackend(w http.ResponseWriter, r *http.Request, by Person) error {
	git, err := exec.LookPath("git")
	if err != nil {
		return err
	}
	// Git sends a large push in chunks, which CGI does not take.
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	backend := cgi.Handler{Path: git, Args: []string{"http-backend"}, Dir: s.repository.root, Env: append(s.repository.env(),
		"GIT_PROJECT_ROOT="+s.repository.root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER="+string(by),
		"SITE_PROTECTED="+strings.Join(slices.Collect(maps.Keys(s.Protected)), " "), "SITE_REFUSAL="+s.dialect.PushRefusal,
	)}
	backend.ServeHTTP(w, r)
	return nil
}
