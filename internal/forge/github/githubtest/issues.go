package githubtest

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	gh "github.com/google/go-github/v62/github"

	"aiteam/internal/forge"
	"aiteam/internal/forge/forgetest"
)

// on finds the item that a route names. A pull request is an issue too, but not the other way round.
func (a *api) on(serve func(*call, *forgetest.Item) answer) func(*call) answer {
	return func(c *call) answer {
		asIssue := c.PathValue("issue_number")
		number, _ := strconv.Atoi(cmp.Or(asIssue, c.PathValue("pull_number")))
		item := a.Find(forge.Thread{Number: number, IsRequest: true})
		if item == nil && asIssue != "" {
			item = a.Find(forge.Thread{Number: number})
		}
		switch {
		case item != nil:
			return serve(c, item)
		case asIssue != "" && slices.ContainsFunc(a.Items, func(later *forgetest.Item) bool { return later.Number > number }):
			return failure(http.StatusGone, "This issue was deleted")
		}
		return notFound()
	}
}

func state(item *forgetest.Item) string {
	if item.Open {
		return "open"
	}
	return "closed"
}

func (a *api) itemURL(item *forgetest.Item) string {
	if item.IsRequest {
		return a.webURL() + "/pull/" + strconv.Itoa(item.Number)
	}
	return a.webURL() + "/issues/" + strconv.Itoa(item.Number)
}

func (a *api) issue(item *forgetest.Item) gh.Issue {
	issue := gh.Issue{
		Number: &item.Number, Title: &item.Title, Body: &item.Body, State: new(state(item)), User: user(item.Author),
		Labels: each(item.Labels, label), Comments: new(len(item.Notes)), UpdatedAt: stamp(item.Updated),
	}
	if item.IsRequest {
		issue.PullRequestLinks = &gh.PullRequestLinks{HTMLURL: new(a.itemURL(item))}
	}
	return issue
}

// listIssues pages by cursor only, as GitHub does for a large repository.
func (a *api) listIssues(c *call) answer {
	items := a.selected(c)
	if after := c.FormValue("after"); after != "" {
		items = slices.DeleteFunc(items, func(item *forgetest.Item) bool { return c.compareKeys(c.sortKey(item), after) <= 0 })
	}
	if size := c.pageSize(); len(items) > size {
		items = items[:size]
		c.link("after", c.sortKey(items[size-1]))
	}
	return ok(each(items, a.issue))
}

func (a *api) createIssue(c *call) answer {
	var sent struct {
		Title, Body string
		Labels      []string
	}
	if err := c.decode(&sent); err != nil {
		return a.violation(c, err)
	}
	if !fitText(&sent.Title, &sent.Body) || !fitLabels(sent.Labels...) {
		return invalid("title, body or label is blank or too long")
	}
	return created(a.issue(a.OpenIssue(c.by, strings.TrimSpace(sent.Title), sent.Body, each(sent.Labels, a.spelling))))
}

func (a *api) getIssue(_ *call, item *forgetest.Item) answer { return ok(a.issue(item)) }

func (a *api) editIssue(c *call, item *forgetest.Item) answer {
	return a.edit(c, item, func() any { return a.issue(item) })
}

func (a *api) edit(c *call, item *forgetest.Item, render func() any) answer {
	var sent struct{ Title, Body, State *string }
	if err := c.decode(&sent); err != nil {
		return a.violation(c, err)
	}
	if !fitText(sent.Title, sent.Body) {
		return invalid("title or body is blank or too long")
	}
	edit := forge.IssueEdit{Body: sent.Body}
	if sent.Title != nil {
		edit.Title = new(strings.TrimSpace(*sent.Title))
	}
	if sent.State != nil {
		edit.Open = new(*sent.State == "open")
	}
	if a.Edit(c.by, item, edit) != nil {
		return forbidden()
	}
	return ok(render())
}

func (a *api) addLabels(c *call, item *forgetest.Item) answer {
	var sent struct{ Labels []string }
	if err := c.decode(&sent); err != nil {
		return a.violation(c, err)
	}
	if !fitLabels(sent.Labels...) {
		return invalid("label is blank or too long")
	}
	return a.relabel(c, item, forge.IssueEdit{AddLabels: each(sent.Labels, a.spelling)})
}

func (a *api) removeLabel(c *call, item *forgetest.Item) answer {
	name := a.spelling(c.PathValue("name"))
	if !slices.Contains(item.Labels, name) {
		return failure(http.StatusNotFound, "Label does not exist")
	}
	return a.relabel(c, item, forge.IssueEdit{RemoveLabels: []string{name}})
}

func (a *api) relabel(c *call, item *forgetest.Item, edit forge.IssueEdit) answer {
	if !a.CanWrite(c.by) || a.Edit(c.by, item, edit) != nil {
		return forbidden()
	}
	return ok(each(item.Labels, label))
}

// listEvents has none for an edit of the body.
func (a *api) listEvents(c *call, item *forgetest.Item) answer {
	names := map[forge.EventKind]string{
		forge.Labelled: "labeled", forge.Unlabelled: "unlabeled", forge.Closed: "closed", forge.Reopened: "reopened", forge.Retitled: "renamed",
	}
	changes := slices.DeleteFunc(slices.Clone(item.Changes), func(change forgetest.Change) bool { return change.Kind == forge.Edited })
	return ok(page(c, changes, func(change forgetest.Change) gh.IssueEvent {
		event := gh.IssueEvent{ID: &change.ID, Event: new(names[change.Kind]), Actor: user(change.By), CreatedAt: stamp(change.At)}
		if change.Label != "" {
			event.Label = label(change.Label)
		}
		return event
	}))
}
