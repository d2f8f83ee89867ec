// Package gitea adapts Gitea to forge.Forge. It speaks plain HTTP, because Gitea's SDK hides why a
// merge was refused and holds one context for all calls.
package gitea

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"aiteam/internal/forge"
)

// Pace is a courtesy to a small server: Gitea has no rate limit of its own.
var Pace = forge.Pace{Burst: 100, Interval: 100 * time.Millisecond}

type gitea struct {
	api
	approverToken string
	project       string
	// repo is the project's path in the API.
	repo string
}

// New makes no request. The URL is required, since a token for one's own server must not go to a public one.
func New(settings forge.Settings) (forge.Forge, error) {
	server, err := url.Parse(settings.URL)
	if err != nil || server.Host == "" || server.User != nil || server.RawQuery != "" || server.Scheme != "http" && server.Scheme != "https" {
		return nil, &forge.Refused{Reason: "GITEA_URL must be the server's address without a login, such as https://gitea.example.com"}
	}
	owner, name, _ := strings.Cut(settings.Project, "/")
	if owner == "" || name == "" || strings.Contains(name, "/") {
		return nil, &forge.Refused{Reason: "GITEA_OWNER and GITEA_REPO must each be one name, as in the project's address"}
	}
	base := strings.TrimSuffix(strings.TrimRight(settings.URL, "/"), apiRoot) + apiRoot
	return &gitea{
		api:           api{client: settings.Client, base: base, token: settings.Token},
		approverToken: settings.ApproverToken,
		project:       settings.Project,
		repo:          "/repos/" + url.PathEscape(owner) + "/" + url.PathEscape(name),
	}, nil
}

type user struct {
	ID    int64  `json:"id"`
	Login string `json:"login"`
}

// account is the zero User for Gitea's stand-ins, such as Ghost, whose IDs are negative.
func (u user) account() forge.User {
	if u.ID <= 0 {
		return forge.User{}
	}
	return forge.User{ID: u.ID, Name: u.Login}
}

type repository struct {
	WebURL        string `json:"html_url"`
	CloneURL      string `json:"clone_url"`
	DefaultBranch string `json:"default_branch"`
	Private       bool   `json:"private"`
	Archived      bool   `json:"archived"`
	Empty         bool   `json:"empty"`
	HasIssues     bool   `json:"has_issues"`
	HasRequests   bool   `json:"has_pull_requests"`
	AllowsSquash  bool   `json:"allow_squash_merge"`
	MergeStyle    string `json:"default_merge_style"`
	Permissions   struct {
		Push bool `json:"push"`
	} `json:"permissions"`
}

func (g *gitea) Describe(ctx context.Context) (forge.Project, error) {
	self, err := get[user](ctx, g.api, "/user")
	if err != nil {
		return forge.Project{}, g.orNoProject(err)
	}
	repo, err := get[repository](ctx, g.api, g.repo)
	switch {
	case err != nil:
		return forge.Project{}, g.orNoProject(err)
	case !repo.Permissions.Push:
		return forge.Project{}, &forge.Refused{Reason: self.Login + " may not push to " + g.project + ": give that account write access"}
	case repo.Archived:
		return forge.Project{}, &forge.Refused{Reason: g.project + " is archived"}
	case !repo.HasIssues || !repo.HasRequests:
		return forge.Project{}, &forge.Refused{Reason: "turn on issues and pull requests in the settings of " + g.project}
	}
	return forge.Project{
		WebURL: repo.WebURL, CloneURL: repo.CloneURL, DefaultBranch: repo.DefaultBranch,
		Public: !repo.Private, Self: self.account(),
	}, nil
}

// orNoProject explains a 404 for something that every project has.
func (g *gitea) orNoProject(err error) error {
	if status(err) == http.StatusNotFound {
		return &forge.Refused{Reason: "Gitea at " + g.base + " shows this token no project " + g.project}
	}
	return err
}
