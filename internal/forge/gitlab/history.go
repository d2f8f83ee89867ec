package gitlab

import (
	"context"
	"net/http"
	"slices"
	"strings"

	gl "github.com/xanzy/go-gitlab"

	"aiteam/internal/forge"
)

func (a *adapter) History(ctx context.Context, issue int) ([]forge.Event, error) {
	thread := forge.Thread{Number: issue}
	notes, err := a.notes(ctx, thread)
	if err != nil {
		return nil, err
	}
	var events []forge.Event
	for _, note := range notes {
		if kind := kindOf(note); kind != "" {
			events = append(events, forge.Event{Kind: kind, By: authorOf(note), At: timeOf(note.CreatedAt)})
		}
	}
	labellings, err := a.labelEvents(ctx, issue)
	if err != nil {
		return nil, a.itemFailure(ctx, "read who labelled "+nameOf(thread), err)
	}
	closings, err := a.stateEvents(ctx, issue)
	if err != nil && statusOf(err) != http.StatusNotFound { // a server without them writes system notes
		return nil, a.failure("read who closed "+nameOf(thread), err)
	}
	// An edit at the very instant of a label counts as later, so that the label does not vouch for it.
	events = slices.Concat(labellings, events, closings)
	slices.SortStableFunc(events, func(x, y forge.Event) int { return x.At.Compare(y.At) })
	return events, nil
}

// kindOf reads a system note, which is in English whatever the user's language. It is empty for other notes.
func kindOf(note *gl.Note) forge.EventKind {
	if !note.System {
		return ""
	}
	starts := func(prefix string) bool { return strings.HasPrefix(strings.TrimPrefix(note.Body, "<p>"), prefix) }
	switch {
	case starts("changed title from"):
		return forge.Retitled
	// An edit that ticks a box is noted as the tick alone, whatever else it changed.
	case starts("changed the description"), starts("marked the checklist item"), starts("marked the task"):
		return forge.Edited
	case note.Body == "closed", starts("closed via"):
		return forge.Closed
	case note.Body == "reopened":
		return forge.Reopened
	}
	return ""
}

func (a *adapter) labelEvents(ctx context.Context, issue int) ([]forge.Event, error) {
	listed, err := allPages(func(page gl.ListOptions) ([]*gl.LabelEvent, *gl.Response, error) {
		return a.api.ResourceLabelEvents.ListIssueLabelEvents(a.project(), issue, &gl.ListLabelEventsOptions{ListOptions: page}, gl.WithContext(ctx))
	})
	slices.SortFunc(listed, func(x, y *gl.LabelEvent) int { return x.ID - y.ID })
	var events []forge.Event
	for _, entry := range listed {
		event := forge.Event{Kind: forge.Labelled, Label: entry.Label.Name, By: userOf(entry.User.ID, entry.User.Username), At: timeOf(entry.CreatedAt)}
		if entry.Action == "remove" {
			event.Kind = forge.Unlabelled
		}
		if event.Label != "" { // a deleted label has no name
			events = append(events, event)
		}
	}
	return events, err
}

func (a *adapter) stateEvents(ctx context.Context, issue int) ([]forge.Event, error) {
	listed, err := allPages(func(page gl.ListOptions) ([]*gl.StateEvent, *gl.Response, error) {
		return a.api.ResourceStateEvents.ListIssueStateEvents(a.project(), issue, &gl.ListStateEventsOptions{ListOptions: page}, gl.WithContext(ctx))
	})
	slices.SortFunc(listed, func(x, y *gl.StateEvent) int { return x.ID - y.ID })
	var events []forge.Event
	for _, entry := range listed {
		event := forge.Event{Kind: forge.Reopened, At: timeOf(entry.CreatedAt)}
		if entry.State == gl.ClosedEventType {
			event.Kind = forge.Closed
		}
		if entry.User != nil {
			event.By = userOf(entry.User.ID, entry.User.Username)
		}
		events = append(events, event)
	}
	return events, err
}
