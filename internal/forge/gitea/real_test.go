//go:build real

package gitea_test

import (
	"testing"

	"aiteam/internal/forge/forgetest"
	"aiteam/internal/forge/gitea"
	"aiteam/internal/forge/gitea/giteatest"
)

func TestRealGitea(t *testing.T) {
	server, err := giteatest.Start()
	ok(t, err)
	t.Cleanup(func() { ok(t, server.Stop()) })
	newWorld := func(t *testing.T) forgetest.World {
		world, err := server.NewWorld()
		ok(t, err)
		return world
	}
	forgetest.Suite(t, newWorld, gitea.New)
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
