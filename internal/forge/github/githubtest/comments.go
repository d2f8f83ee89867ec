package githubtest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	gh "github.com/google/go-github/v62/github"

	"aiteam/internal/forge/forgetest"
)

func (a *api) comment(on *forgetest.Item, note *forgetest.Note) gh.IssueComment {
	return gh.IssueComment{
		ID: &note.ID, Body: &note.Body, User: user(note.Author), UpdatedAt: stamp(note.At),
		HTMLURL:  new(fmt.Sprintf("%s#issuecomment-%d", a.itemURL(on), note.ID)),
		IssueURL: new(fmt.Sprintf("%s/repos/%s/issues/%d", a.URL, forgetest.SiteProject, on.Number)),
	}
}

// conversation leaves out inline comments.
func (a *api) conversation(item *forgetest.Item) (comments []gh.IssueComment) {
	for _, note := range item.Notes {
		if note.Path == "" {
			comments = append(comments, a.comment(item, note))
		}
	}
	return comments
}

func (a *api) listComments(c *call, item *forgetest.Item) answer {
	return ok(page(c, a.conversation(item), itself))
}

func (a *api) commentFeed(c *call) answer {
	since, err := time.Parse(time.RFC3339, c.FormValue("since"))
	if err != nil {
		return a.violation(c, err)
	}
	var feed []gh.IssueComment
	for _, item := range a.Items {
		feed = append(feed, a.conversation(item)...)
	}
	feed = slices.DeleteFunc(feed, func(comment gh.IssueComment) bool { return comment.UpdatedAt.Before(since) })
	slices.SortFunc(feed, func(x, y gh.IssueComment) int { return cmp.Compare(*x.ID, *y.ID) })
	if c.FormValue("sort") != "" && c.FormValue("direction") != "asc" {
		slices.Reverse(feed)
	}
	return ok(page(c, feed, itself))
}

func (a *api) createComment(c *call, item *forgetest.Item) answer {
	var sent struct{ Body string }
	if err := c.decode(&sent); err != nil {
		return a.violation(c, err)
	}
	if strings.TrimSpace(sent.Body) == "" || !fitText(nil, &sent.Body) {
		return invalid("body is blank or too long")
	}
	return created(a.comment(item, a.Comment(c.by, item, sent.Body)))
}
