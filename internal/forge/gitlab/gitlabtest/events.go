package gitlabtest

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"aiteam/internal/forge"
	"aiteam/internal/forge/forgetest"
)

type commentEvent struct {
	ID         int64     `json:"id"`
	Action     string    `json:"action_name"`
	TargetType string    `json:"target_type"`
	CreatedAt  time.Time `json:"created_at"`
	Note       note      `json:"note"`
}

// listEvents knows of comments only.
func (a *api) listEvents(c *call) reply {
	plainOnly := c.parameters["target_type"] != ""
	if c.parameters["action"] == "" && !plainOnly {
		return a.invalid(c, "the events are not limited to comments")
	}
	var from time.Time
	if after := c.optional("after"); after != nil {
		day, err := time.Parse(time.DateOnly, *after)
		if err != nil {
			return refusal(http.StatusBadRequest, "after is invalid")
		}
		from = day.AddDate(0, 0, 1)
	}
	var events []commentEvent
	for _, item := range a.Items {
		for _, note := range a.notesOf(item) {
			if !note.System && !note.CreatedAt.Before(from) && (!plainOnly || note.Type == "") {
				events = append(events, commentEvent{note.ID, "commented on", cmp.Or(note.Type, "Note"), note.CreatedAt, note})
			}
		}
	}
	slices.SortFunc(events, func(x, y commentEvent) int { return cmp.Compare(x.ID, y.ID) })
	return pageOf(c, sorted(c, events))
}

// resourceEvent is a change of label or of state.
type resourceEvent struct {
	ID        int64     `json:"id"`
	User      user      `json:"user"`
	CreatedAt time.Time `json:"created_at"`
	Action    string    `json:"action,omitempty"`
	Label     *Label    `json:"label,omitempty"`
	State     string    `json:"state,omitempty"`
}

func (a *api) listLabelEvents(c *call) reply {
	actions := map[forge.EventKind]string{forge.Labelled: "add", forge.Unlabelled: "remove"}
	var events []resourceEvent
	for _, change := range c.item.Changes {
		if action := actions[change.Kind]; action != "" {
			events = append(events, resourceEvent{ID: change.ID, User: userOf(change.By), CreatedAt: change.At, Action: action, Label: &Label{Name: change.Label}})
		}
	}
	return pageOf(c, events)
}

func isOfState(change forgetest.Change) bool {
	return change.Kind == forge.Closed || change.Kind == forge.Reopened
}

func (a *api) listStateEvents(c *call) reply {
	if a.Old {
		return notFound
	}
	var events []resourceEvent
	for _, change := range c.item.Changes {
		if isOfState(change) {
			events = append(events, resourceEvent{ID: change.ID, User: userOf(change.By), CreatedAt: change.At, State: string(change.Kind)})
		}
	}
	return pageOf(c, events)
}
