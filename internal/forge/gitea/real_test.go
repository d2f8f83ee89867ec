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
	forgetest.OK(t, err)
	t.Cleanup(func() { forgetest.OK(t, server.Stop()) })
	newWorld := func(t *testing.T) forgetest.World {
		world, err := server.NewWorld()
		forgetest.OK(t, err)
		return world
	}
	forgetest.Suite(t, newWorld, gitea.New)

	for name, test := range map[string]func(*testing.T, *project){
		"leaves out a fork's request":      leavesOutFork,
		"reads inline comments":            readsInlineComments,
		"knows an organisation's writers":  knowsOrganisationWriters,
		"suspects an edit after a label":   suspectsEditAfterLabel,
		"has no requests without a commit": hasNoRequestsWhenEmpty,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, &project{server: server, World: newWorld(t)})
		})
	}
}
