//go:build real

package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"aiteam/internal/forge/forgetest"
	"aiteam/internal/forge/gitea"
	"aiteam/internal/forge/gitea/giteatest"
)

func TestRealGiteaScripts(t *testing.T) {
	server, err := giteatest.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := server.Stop(); err != nil {
			t.Error(err)
		}
	})
	kind := forgeKind{"gitea", func(string) (forgetest.World, error) { return server.NewWorld() }, gitea.New,
		"GITEA_URL=%s\nGITEA_TOKEN=%s\nGITEA_APPROVER_TOKEN=%s\nGITEA_OWNER=%[4]s\nGITEA_REPO=%[5]s\n"}
	runForgeScripts(t, kind, "forge", "forge/soak")
	testscript.Run(t, withWorkers(forgeParams(t, kind, "forge/workers")))
}
