package github

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	gh "github.com/google/go-github/v62/github"

	"aiteam/internal/forge"
)

const lastEditQuery = `query LastEdit($owner: String!, $name: String!, $issue: Int!) {
  repository(owner: $owner, name: $name) { issue(number: $issue) { lastEditedAt editor { ...who } } }
}` + whoFragment

func (a *adapter) History(ctx context.Context, issue int) ([]forge.Event, error) {
	listed, err := list[*gh.IssueEvent](ctx, a, fmt.Sprintf("issues/%d/events", issue), nil)
	if err != nil {
		return nil, a.explainOn(ctx, issue, "read the history of", err)
	}
	kinds := map[string]forge.EventKind{
		"labeled": forge.Labelled, "unlabeled": forge.Unlabelled,
		"closed": forge.Closed, "reopened": forge.Reopened, "renamed": forge.Retitled,
	}
	var events []forge.Event
	for _, event := range listed {
		if kind, ok := kinds[event.GetEvent()]; ok {
			events = append(events, forge.Event{Kind: kind, Label: event.GetLabel().GetName(), By: toUser(event.GetActor()), At: event.GetCreatedAt().Time})
		}
	}
	edit, err := a.lastEdit(ctx, issue)
	if err != nil {
		return nil, err
	}
	if !edit.At.IsZero() {
		events = append(events, edit)
	}
	slices.SortStableFunc(events, func(x, y forge.Event) int { return x.At.Compare(y.At) })
	return events, nil
}

// lastEdit has the zero time if the body was never edited. Only GraphQL knows of such edits.
func (a *adapter) lastEdit(ctx context.Context, number int) (forge.Event, error) {
	var data struct {
		Repository struct {
			Issue struct {
				LastEditedAt time.Time
				Editor       actor
			}
		}
	}
	_, err := a.graphQL(ctx, lastEditQuery, variables{Owner: a.owner, Name: a.name, Issue: number}, &data)
	if _, barred := errors.AsType[*forge.Refused](err); !barred {
		issue := data.Repository.Issue
		return forge.Event{Kind: forge.Edited, By: issue.Editor.user(), At: issue.LastEditedAt}, err
	}
	// Besides writers, only its author can edit an issue, and may have done so at its last change.
	issue, _, err := a.api.Issues.Get(ctx, a.owner, a.name, number)
	edit := forge.Event{Kind: forge.Edited, By: toUser(issue.GetUser()), At: issue.GetUpdatedAt().Time}
	return edit, a.explainOn(ctx, number, "read issue", err)
}
