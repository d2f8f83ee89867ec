package gitea

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"aiteam/internal/forge"
)

func pushes(right string) bool { return right == "owner" || right == "admin" || right == "write" }

func (g *gitea) CanWrite(ctx context.Context, who forge.User) (bool, error) {
	if who.ID == 0 {
		return false, nil
	}
	type access struct {
		Permission string `json:"permission"`
		User       user   `json:"user"`
	}
	got, err := get[access](ctx, g.api, g.repo+"/collaborators/"+url.PathEscape(who.Name)+"/permission")
	_, refused := errors.AsType[*forge.Refused](err)
	if err != nil && !refused && status(err) != http.StatusNotFound {
		return false, err
	}
	if got.User.ID == who.ID && pushes(got.Permission) {
		return true, nil
	}
	// Only an admin of the project may ask that about others, and the answer leaves out what a team
	// grants. Those who may be assigned are the writers, and the members of read-only teams.
	assignable, err := get[[]user](ctx, g.api, g.repo+"/assignees")
	if err != nil || !slices.ContainsFunc(assignable, func(u user) bool { return u.ID == who.ID }) {
		return false, g.orNoProject(err)
	}
	readers, err := g.readOnlyTeam(ctx)
	if readers != "" && refused {
		return false, &forge.Refused{Reason: fmt.Sprintf("Gitea does not let this token tell writers from the read-only team %q: "+
			"make its account an admin of %s, and those who steer the team collaborators with write access", readers, g.project)}
	}
	return err == nil && readers == "", err
}

// readOnlyTeam names a team that has access and cannot push, if there is one. Only its members can see who is in it.
func (g *gitea) readOnlyTeam(ctx context.Context) (string, error) {
	type team struct {
		Name       string            `json:"name"`
		Permission string            `json:"permission"`
		Units      map[string]string `json:"units_map"`
	}
	teams, err := get[[]team](ctx, g.api, g.repo+"/teams")
	if status(err) == http.StatusMethodNotAllowed { // a person's project has no teams
		return "", nil
	}
	for _, team := range teams {
		if team.Permission != "owner" && team.Permission != "admin" && !pushes(team.Units["repo.code"]) {
			return team.Name, nil
		}
	}
	return "", err
}
