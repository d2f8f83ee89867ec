package gitlabtest

import (
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"aiteam/internal/forge"
	"aiteam/internal/forge/forgetest"
)

const (
	longestTitle       = 255
	longestDescription = 1 << 20
	longestNote        = 1_000_000
)

func tooLong(text string, limit int) bool { return utf8.RuneCountInString(text) > limit }

// itemView is an issue, and the start of a merge request.
type itemView struct {
	ID           int64     `json:"id"`
	IID          int       `json:"iid"`
	Title        string    `json:"title"`
	Description  string    `json:"description"`
	State        string    `json:"state"`
	Labels       []string  `json:"labels"`
	Author       user      `json:"author"`
	CreatedAt    time.Time `json:"created_at"`
	UpdatedAt    time.Time `json:"updated_at"`
	MovedToID    *int      `json:"moved_to_id"`
	Confidential bool      `json:"confidential"`
}

func stateOf(item *forgetest.Item) string {
	if item.Open {
		return "opened"
	}
	return string(item.State())
}

func (a *api) viewOf(item *forgetest.Item) any {
	view := itemView{
		ID: item.ID, IID: item.Number, Title: item.Title, Description: item.Body, State: stateOf(item),
		Labels: append([]string{}, slices.Sorted(slices.Values(item.Labels))...),
		Author: userOf(item.Author), CreatedAt: item.Created, UpdatedAt: item.Updated,
	}
	if item.IsRequest {
		return a.requestViewOf(item, view)
	}
	view.Confidential = a.Confidential
	if a.Moved[item.Number] {
		view.MovedToID = new(1)
	}
	return view
}

func (a *api) listIssues(c *call) reply   { return a.listItems(c, false) }
func (a *api) listRequests(c *call) reply { return a.listItems(c, true) }

func (a *api) listItems(c *call, requests bool) reply {
	var after time.Time
	if given := c.optional("updated_after"); given != nil && after.UnmarshalText([]byte(*given)) != nil {
		return a.invalid(c, "updated_after is invalid")
	}
	state := c.parameters["state"]
	items := slices.DeleteFunc(slices.Clone(a.Items), func(item *forgetest.Item) bool {
		return item.IsRequest != requests || item.Updated.Before(after) || (state != "" && state != "all" && state != stateOf(item))
	})
	if c.parameters["order_by"] == "updated_at" {
		slices.SortStableFunc(items, func(x, y *forgetest.Item) int { return x.Updated.Compare(y.Updated) })
	}
	var views []any
	for _, item := range sorted(c, items) {
		views = append(views, a.viewOf(item))
	}
	return pageOf(c, views)
}

func (a *api) invalid(c *call, why string) reply {
	a.Violation("%s %s: %s", c.Method, c.URL.Path, why)
	return refusal(http.StatusBadRequest, why)
}

func (a *api) showItem(c *call) reply { return reply{http.StatusOK, a.viewOf(c.item)} }

// checkText trims the title, and returns what is wrong with it or the description.
func (c *call) checkText() (fault string) {
	if title := c.optional("title"); title != nil {
		c.parameters["title"] = strings.TrimSpace(*title)
		if c.parameters["title"] == "" || tooLong(c.parameters["title"], longestTitle) {
			return "title is blank or too long (maximum is 255 characters)"
		}
	}
	if tooLong(c.parameters["description"], longestDescription) {
		return "description is too long"
	}
	return ""
}

func (c *call) labels(parameter string) []string {
	return strings.FieldsFunc(c.parameters[parameter], func(r rune) bool { return r == ',' })
}

func (a *api) createIssue(c *call) reply {
	if fault := c.checkText(); fault != "" {
		return refusal(http.StatusBadRequest, fault)
	}
	issue := a.OpenIssue(c.by, c.parameters["title"], c.parameters["description"], c.labels("labels"))
	return reply{http.StatusCreated, a.viewOf(issue)}
}

func (a *api) editItem(c *call) reply {
	if len(c.parameters) == 0 {
		return a.invalid(c, "at least one parameter must be provided")
	}
	if fault := c.checkText(); fault != "" {
		return refusal(http.StatusBadRequest, fault)
	}
	edit := forge.IssueEdit{
		Title: c.optional("title"), Body: c.optional("description"),
		AddLabels: c.labels("add_labels"), RemoveLabels: c.labels("remove_labels"),
	}
	if event := c.optional("state_event"); event != nil {
		edit.Open = new(*event == "reopen")
	}
	if a.Edit(c.by, c.item, edit) != nil {
		return forbidden
	}
	return a.showItem(c)
}
