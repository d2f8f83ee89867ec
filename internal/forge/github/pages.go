package github

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// listing is a paged GET under the repository. The library's own lists cannot follow a cursor or send an ETag.
type listing struct {
	path  string
	query url.Values
	// etag, if the first page still has it, ends the walk with status 304.
	etag string
}

// walk visits pages for as long as visit asks for more, and returns the header of the first.
func walk[Page any](ctx context.Context, a *adapter, l listing, visit func(Page) (more bool)) (http.Header, error) {
	values := url.Values{"per_page": {"100"}}
	maps.Copy(values, l.query)
	var first http.Header
	for query := values.Encode(); query != ""; {
		request, err := a.api.NewRequest(http.MethodGet, "repos/"+a.settings.Project+"/"+l.path+"?"+query, nil)
		if err != nil {
			return nil, err
		}
		if first == nil && l.etag != "" {
			request.Header.Set("If-None-Match", l.etag)
		}
		var page Page
		response, err := a.api.Do(ctx, request, &page)
		if err != nil {
			return nil, err
		}
		if first == nil {
			first = response.Header
		}
		if !visit(page) {
			break
		}
		query = nextQuery(response.Header)
	}
	return first, nil
}

func list[T any](ctx context.Context, a *adapter, path string, query url.Values) ([]T, error) {
	var all []T
	_, err := walk(ctx, a, listing{path: path, query: query}, func(page []T) bool {
		all = append(all, page...)
		return true
	})
	return all, err
}

// nextQuery takes only the query of the next page's link, so that no answer can send the token elsewhere.
func nextQuery(header http.Header) string {
	for link := range strings.SplitSeq(header.Get("Link"), "<") {
		if address, attributes, _ := strings.Cut(link, ">"); strings.Contains(attributes, `rel="next"`) {
			_, query, _ := strings.Cut(address, "?")
			return query
		}
	}
	return ""
}

// serverTime is when GitHub answered, by its own clock. If it does not say, the zero time makes us read more, not less.
func serverTime(header http.Header) time.Time {
	at, _ := http.ParseTime(header.Get("Date"))
	return at
}
