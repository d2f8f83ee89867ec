package githubtest

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"

	gh "github.com/google/go-github/v62/github"

	"aiteam/internal/forge"
	"aiteam/internal/forge/forgetest"
)

// trialMerge stands for the commit that GitHub names for a pull request that is not merged.
const trialMerge = "1111111111111111111111111111111111111111"

func (a *api) pull(item *forgetest.Item) gh.PullRequest {
	source := repositoryID
	if item.Fork {
		source++
	}
	pull := gh.PullRequest{
		Number: &item.Number, HTMLURL: new(a.itemURL(item)), Title: &item.Title, Body: &item.Body, State: new(state(item)),
		User: user(item.Author), UpdatedAt: stamp(item.Updated), Draft: new(false), MergeCommitSHA: new(cmp.Or(item.Commit, trialMerge)),
		Head: &gh.PullRequestBranch{Ref: &item.Source, SHA: &item.Head, Repo: &gh.Repository{ID: &source}},
		Base: &gh.PullRequestBranch{Ref: &item.Target, Repo: &gh.Repository{ID: new(repositoryID)}},
	}
	if item.Commit != "" {
		pull.MergedAt = stamp(item.Updated)
	}
	return pull
}

func (a *api) listPulls(c *call) answer {
	return ok(page(c, slices.DeleteFunc(a.selected(c), func(item *forgetest.Item) bool { return !item.IsRequest }), a.pull))
}

func (a *api) createPull(c *call) answer {
	var sent struct{ Title, Body, Head, Base string }
	if err := c.decode(&sent); err != nil {
		return a.violation(c, err)
	}
	switch {
	case !fitText(&sent.Title, &sent.Body):
		return invalid("title or body is blank or too long")
	case a.Tip(sent.Head) != "" && a.Tip(sent.Head) == a.Tip(sent.Base):
		return invalid("No commits between " + sent.Base + " and " + sent.Head)
	}
	item, err := a.OpenRequest(c.by, forge.Request{Title: strings.TrimSpace(sent.Title), Body: sent.Body, Source: sent.Head, Target: sent.Base})
	switch {
	case errors.Is(err, forgetest.ErrForbidden):
		return forbidden()
	case errors.Is(err, forgetest.ErrDuplicate):
		return invalid("A pull request already exists for " + forgetest.SiteOwner + ":" + sent.Head + ".")
	case err != nil:
		return invalid(err.Error())
	}
	return created(a.pull(item))
}

// getPull knows whether it can merge only the second time that it is asked after either branch has moved.
func (a *api) getPull(c *call, item *forgetest.Item) answer {
	pull := a.pull(item)
	pull.Merged, pull.MergeableState = new(item.Commit != ""), new("unknown")
	pair := [2]string{a.Tip(item.Target), item.Head}
	if !item.Open || !a.tried[pair] {
		a.tried[pair] = true
		return ok(pull)
	}
	conflicts, err := a.Conflicts(item)
	pull.Mergeable = new(!conflicts)
	switch {
	case err != nil:
		return a.violation(c, err)
	case conflicts:
		pull.MergeableState = new("dirty")
	case !a.Approved(item):
		pull.MergeableState = new("blocked")
	default:
		pull.MergeableState = new("clean")
	}
	return ok(pull)
}

func (a *api) editPull(c *call, item *forgetest.Item) answer {
	return a.edit(c, item, func() any { return a.pull(item) })
}

func (a *api) mergePull(c *call, item *forgetest.Item) answer {
	var sent struct {
		SHA    string
		Title  string `json:"commit_title"`
		Body   string `json:"commit_message"`
		Method string `json:"merge_method"`
	}
	if err := c.decode(&sent); err != nil {
		return a.violation(c, err)
	}
	switch {
	case sent.Method == "rebase", sent.Method == "squash" && a.options.NoSquash:
		return failure(http.StatusMethodNotAllowed, sent.Method+" merges are not allowed on this repository.")
	case a.options.MergeQueue && !a.isAdmin(c.by):
		return failure(http.StatusMethodNotAllowed, "Changes must be made through the merge queue")
	}
	if approvals, protected := a.Protected[item.Target]; protected && a.isAdmin(c.by) {
		a.Protected[item.Target] = 0
		defer func() { a.Protected[item.Target] = approvals }()
	}
	message := strings.TrimSpace(sent.Title + "\n\n" + sent.Body)
	switch err := a.Merge(c.by, item, forgetest.Merging{Head: sent.SHA, Message: message, KeepCommits: sent.Method != "squash"}); {
	case errors.Is(err, forgetest.ErrForbidden):
		return forbidden()
	case errors.Is(err, forgetest.ErrHeadMoved):
		return failure(http.StatusConflict, "Head branch was modified. Review and try the merge again.")
	case errors.Is(err, forgetest.ErrUnapproved):
		return failure(http.StatusMethodNotAllowed, "At least 1 approving review is required by reviewers with write access.")
	case errors.Is(err, forgetest.ErrNotOpen), errors.Is(err, forgetest.ErrConflict):
		return failure(http.StatusMethodNotAllowed, "Pull Request is not mergeable")
	case err != nil:
		return a.violation(c, err)
	}
	return ok(gh.PullRequestMergeResult{SHA: &item.Commit, Merged: new(true), Message: new("Pull Request successfully merged")})
}
