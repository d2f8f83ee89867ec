//go:build soak

package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"aiteam/internal/forge/forgetest"
	"aiteam/internal/forge/gitlab"
	"aiteam/internal/forge/gitlab/gitlabtest"
)

func TestSoakScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, scriptParams("../../testdata/script/soak", false))
}

func TestSoakGitHubScripts(t *testing.T) {
	t.Parallel()
	runForgeScripts(t, fakeGitHub(), "forge/soak")
}

func TestSoakGitLabScripts(t *testing.T) {
	t.Parallel()
	runForgeScripts(t, forgeKind{"gitlab", func(dir string) (forgetest.World, error) { return gitlabtest.Start(dir) }, gitlab.New,
		"GITLAB_URL=%s\nGITLAB_TOKEN=%s\nGITLAB_APPROVER_TOKEN=%s\nGITLAB_PROJECT_ID=%[6]s\n"}, "forge", "forge/soak")
}
