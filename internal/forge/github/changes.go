package github

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"time"

	gh "github.com/google/go-github/v62/github"

	"aiteam/internal/forge"
)

// overlap covers a change that shows in a list later than its timestamp says.
const overlap = 2 * time.Minute

// position is the cursor of Changes.
type position struct {
	Issues mark `json:"issues"`
	Pulls  mark `json:"pulls"`
}

// mark is how far a list has been read. The list runs newest first, so any change alters the ETag of its first page.
type mark struct {
	ETag string    `json:"etag"`
	At   time.Time `json:"at"`
}

func (a *adapter) Changes(ctx context.Context, since forge.Cursor) (forge.Changes, error) {
	from, resumed := decodeCursor[position](since)
	issues, issuesMark, err := updatedSince[*gh.Issue](ctx, a, "issues", from.Issues, true)
	if err != nil {
		return forge.Changes{}, a.explain("list issues", err)
	}
	pulls, pullsMark, err := updatedSince[*gh.PullRequest](ctx, a, "pulls", from.Pulls, resumed)
	if err != nil {
		return forge.Changes{}, a.explain("list pull requests", err)
	}
	// A review shows in this list only by a time in whole seconds, so one that follows at once would leave the ETag as it is.
	if len(pulls) > 0 && pullsMark.At.Sub(pulls[0].GetUpdatedAt().Time) <= time.Second {
		pullsMark.ETag = ""
	}
	to := position{Issues: issuesMark, Pulls: pullsMark}
	changes := forge.Changes{Cursor: encodeCursor(to)}
	seen := map[int]bool{} // a change during the walk pushes an entry onto the next page too
	for _, issue := range issues {
		if !issue.IsPullRequest() && !seen[issue.GetNumber()] {
			seen[issue.GetNumber()] = true
			changes.Issues = append(changes.Issues, toIssue(issue))
		}
	}
	slices.SortFunc(changes.Issues, func(x, y forge.Issue) int { return x.Number - y.Number })
	if !resumed {
		return changes, nil
	}
	for _, pull := range pulls {
		changes.Requests = append(changes.Requests, pull.GetNumber())
	}
	slices.Sort(changes.Requests)
	changes.Requests = slices.Compact(changes.Requests)

	if len(issues) > 0 { // a new comment moves its thread to the top of this list, pull request or not
		after := from.Issues.At.Add(-overlap).Format(time.RFC3339)
		changes.Comments, err = a.comments(ctx, "issues/comments", url.Values{"since": {after}, "sort": {"created"}, "direction": {"asc"}})
		if err != nil {
			return forge.Changes{}, a.explain("list comments", err)
		}
	}
	return changes, nil
}

// updatedSince reads a list back to the mark, or without pastFirstPage only far enough to set a new one.
// It sends no "since", which would change the address and so spoil the ETag.
func updatedSince[T interface{ GetUpdatedAt() gh.Timestamp }](ctx context.Context, a *adapter, path string, from mark, pastFirstPage bool) ([]T, mark, error) {
	var updated []T
	newestFirst := url.Values{"state": {"all"}, "sort": {"updated"}, "direction": {"desc"}}
	header, err := walk(ctx, a, listing{path, newestFirst, from.ETag}, func(page []T) bool {
		for _, entry := range page {
			if entry.GetUpdatedAt().Before(from.At.Add(-overlap)) {
				return false
			}
			updated = append(updated, entry)
		}
		return pastFirstPage
	})
	if status(err) == http.StatusNotModified {
		return nil, from, nil
	}
	return updated, mark{ETag: header.Get("ETag"), At: serverTime(header)}, err
}

func encodeCursor[T position | boardPosition](at T) forge.Cursor {
	encoded, _ := json.Marshal(at) // strings and times always encode
	return forge.Cursor(encoded)
}

// decodeCursor takes a cursor that it cannot read for an empty one.
func decodeCursor[T position | boardPosition](cursor forge.Cursor) (at T, ok bool) {
	var none T
	if json.Unmarshal([]byte(cursor), &at) != nil {
		return none, false
	}
	return at, at != none
}
