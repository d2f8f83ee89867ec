package githubtest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"aiteam/internal/forge/forgetest"
)

func (c *call) pageSize() int {
	size, _ := strconv.Atoi(c.FormValue("per_page"))
	return min(cmp.Or(max(size, 0), 30), 100)
}

// link names the next page under the repository's number, as GitHub does.
func (c *call) link(parameter, value string) {
	query := c.URL.Query()
	query.Set(parameter, value)
	c.header.Set("Link", fmt.Sprintf(`<http://%s/repositories/%d/list?%s>; rel="next"`, c.Host, repositoryID, query.Encode()))
}

// page returns the numbered page that the call asks for, in its JSON form.
func page[T, JSON any](c *call, all []T, render func(T) JSON) []JSON {
	number, _ := strconv.Atoi(c.FormValue("page"))
	number = max(number, 1)
	rest := all[min((number-1)*c.pageSize(), len(all)):]
	if len(rest) > c.pageSize() {
		rest = rest[:c.pageSize()]
		c.link("page", strconv.Itoa(number+1))
	}
	return each(rest, render)
}

// each never returns nil, which would be sent as null.
func each[T, JSON any](all []T, render func(T) JSON) []JSON {
	rendered := make([]JSON, len(all))
	for i, entry := range all {
		rendered[i] = render(entry)
	}
	return rendered
}

func itself[T any](value T) T { return value }

// sortKey orders items as text, and serves as a cursor.
func (c *call) sortKey(item *forgetest.Item) string {
	at := item.Created
	if c.FormValue("sort") == "updated" {
		at = item.Updated
	}
	return fmt.Sprintf("%015d-%09d", at.UnixMilli(), item.ID)
}

func (c *call) compareKeys(x, y string) int {
	if c.FormValue("direction") == "asc" {
		return cmp.Compare(x, y)
	}
	return cmp.Compare(y, x)
}

// selected returns the issues and pull requests in the state and the order that the call asks for.
func (a *api) selected(c *call) []*forgetest.Item {
	wanted := cmp.Or(c.FormValue("state"), "open")
	items := slices.DeleteFunc(slices.Clone(a.Items), func(item *forgetest.Item) bool { return wanted != "all" && wanted != state(item) })
	slices.SortFunc(items, func(x, y *forgetest.Item) int { return c.compareKeys(c.sortKey(x), c.sortKey(y)) })
	return items
}
