package forgetest

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"aiteam/internal/forge"
)

// siteRig is a Site and the Member's checkout.
type siteRig struct {
	*Site
	t    *testing.T
	work *bareRepo
}

func newSiteRig(t *testing.T) siteRig {
	t.Parallel()
	dialect := Dialect{Closing: regexp.MustCompile(`Fixes #\d+`), HeadRef: "refs/pull/%d/head", PushRefusal: "protected branch"}
	site, err := StartSite(t.TempDir(), dialect, func(*Store) http.Handler { return http.NotFoundHandler() })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(site.Close)
	dir := t.TempDir()
	rig := siteRig{site, t, &bareRepo{root: dir, dir: dir}}
	rig.git("init", "--initial-branch=main")
	rig.git("commit", "--allow-empty", "-m", "Start")
	rig.git("push", site.GitURL(), "main")
	return rig
}

func (r siteRig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r siteRig) git(args ...string) string {
	r.t.Helper()
	output, err := r.work.git(args...)
	r.check(err)
	return output
}

// propose opens a request that writes its branch's name to a file.
func (r siteRig) propose(branch, file, body string) {
	r.git("checkout", "-b", branch, "main")
	r.check(os.WriteFile(filepath.Join(r.work.dir, file), []byte(branch), 0o644))
	r.git("add", file)
	r.git("commit", "-m", branch)
	r.git("push", r.GitURL(), branch)
	r.check(r.With(func(store *Store) error {
		_, err := store.OpenRequest(Bot, forge.Request{Title: branch, Body: body, Source: branch, Target: SiteBranch})
		return err
	}))
}

func TestSiteSquashesOrConflicts(t *testing.T) {
	rig := newSiteRig(t)
	rig.propose("one", "a", "")
	rig.propose("two", "b", "")
	rig.propose("three", "a", "")
	rig.check(rig.Merge(Member, 1))
	rig.check(rig.Merge(Member, 2))
	if err := rig.Merge(Member, 3); !errors.Is(err, ErrConflict) {
		t.Errorf("third merge: %v, want a conflict", err)
	}
	rig.git("fetch", rig.GitURL(), "main")
	if got := rig.git("log", "--format=%s", "--name-only", "FETCH_HEAD"); got != "two\n\nb\none\n\na\nStart" {
		t.Errorf("main holds %q", got)
	}
}

func TestSiteGuardsItsBranches(t *testing.T) {
	rig := newSiteRig(t)
	rig.propose("one", "a", "")
	rig.check(rig.Protect(SiteBranch, 1))
	for url, want := range map[string]string{
		rig.GitURL(): "protected branch",
		strings.Replace(rig.GitURL(), Member.Token(), Stranger.Token(), 1): "403",
		strings.Replace(rig.GitURL(), Member.Token(), "wrong", 1):          "Authentication failed",
	} {
		if _, err := rig.work.git("push", url, "one:main"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("push: %v, want %q", err, want)
		}
	}
	rig.check(rig.Review(Stranger, 1, false, ""))
	if err := rig.Merge(Member, 1); !errors.Is(err, ErrUnapproved) {
		t.Errorf("merge on a stranger's approval: %v", err)
	}
	rig.check(rig.Review(Approver, 1, false, ""))
	rig.check(rig.Merge(Member, 1))
}

func TestSiteRecordsWhatTextDoes(t *testing.T) {
	rig := newSiteRig(t)
	for _, body := range []string{"Ask @qa, not `@dev` or a@b.example\n\n```\n@all\n```", "Nothing"} {
		_, err := rig.OpenIssue(Bot, "Title", body)
		rig.check(err)
	}
	rig.propose("one", "a", "Fixes #1")
	rig.git("commit", "--allow-empty", "-m", "Fixes #2")
	rig.git("push", rig.GitURL(), "one")
	rig.git("push", rig.GitURL(), "one:main")
	want := []string{"bot notified @qa", `"Fixes #1" closed issue 1`, `"Fixes #2" closed issue 2`}
	if diff := cmp.Diff(want, rig.Effects()); diff != "" {
		t.Error(diff)
	}
}
