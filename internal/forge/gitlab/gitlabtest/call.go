package gitlabtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"aiteam/internal/forge/forgetest"
)

const (
	defaultPage = 20
	largestPage = 100
)

// call is a request whose token and parameters have been checked.
type call struct {
	*http.Request
	by         forgetest.Person
	parameters map[string]string
	// item is the one that the path names.
	item   *forgetest.Item
	answer http.Header
}

// readParameters takes them from the query and a JSON body alike, as GitLab does.
func (c *call) readParameters(rules []string) error {
	c.parameters = map[string]string{}
	for name, values := range c.URL.Query() {
		c.parameters[name] = values[0]
	}
	if c.Method != http.MethodGet {
		if kind := c.Header.Get("Content-Type"); kind != "application/json" {
			return fmt.Errorf("the content type is %q", kind)
		}
		var fields map[string]any
		if err := json.NewDecoder(c.Body).Decode(&fields); err != nil {
			return err
		}
		for name, value := range fields {
			c.parameters[name] = fmt.Sprint(value)
		}
	}
	var known []string
	for _, rule := range rules {
		rule, required := strings.CutPrefix(rule, "!")
		name, values, limited := strings.Cut(rule, "=")
		known = append(known, name)
		switch value, given := c.parameters[name]; {
		case required && strings.TrimSpace(value) == "":
			return fmt.Errorf("%s is missing", name)
		case given && limited && !slices.Contains(strings.Split(values, "|"), value):
			return fmt.Errorf("%s does not have a valid value", name)
		}
	}
	for name := range c.parameters {
		if !slices.Contains(known, name) {
			return fmt.Errorf("%s is not a parameter", name)
		}
	}
	return nil
}

// optional returns nil for a parameter that was not given.
func (c *call) optional(name string) *string {
	if value, given := c.parameters[name]; given {
		return &value
	}
	return nil
}

// number is 0 for what is not one.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// sorted takes a list that is oldest first, and turns it round unless asked not to.
func sorted[T any](c *call, items []T) []T {
	if c.parameters["sort"] != "asc" {
		slices.Reverse(items)
	}
	return items
}

// pageOf gives no totals, which GitLab leaves out of long lists.
func pageOf[T any](c *call, items []T) reply {
	size := min(cmp.Or(max(number(c.parameters["per_page"]), 0), defaultPage), largestPage)
	page := max(number(c.parameters["page"]), 1)
	start, end := min((page-1)*size, len(items)), min(page*size, len(items))
	c.answer.Set("X-Page", strconv.Itoa(page))
	c.answer.Set("X-Per-Page", strconv.Itoa(size))
	c.answer.Set("X-Next-Page", "")
	if end < len(items) {
		query := c.URL.Query()
		query.Set("page", strconv.Itoa(page+1))
		c.answer.Set("X-Next-Page", query.Get("page"))
		c.answer.Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, c.Host, c.URL.EscapedPath(), query.Encode()))
	}
	return reply{http.StatusOK, append([]T{}, items[start:end]...)}
}

// reply has a body that is sent as JSON, unless it is a string.
type reply struct {
	status int
	body   any
}

var (
	notFound     = refusal(http.StatusNotFound, "404 Not found")
	unauthorized = refusal(http.StatusUnauthorized, "401 Unauthorized")
	forbidden    = refusal(http.StatusForbidden, "403 Forbidden")
)

func refusal(status int, message string) reply {
	return reply{status, map[string]string{"message": message}}
}

// write ignores a client that has hung up.
func (r reply) write(w http.ResponseWriter) {
	if plain, ok := r.body.(string); ok {
		w.WriteHeader(r.status)
		_, _ = io.WriteString(w, plain)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(r.status)
	_ = json.NewEncoder(w).Encode(r.body)
}
