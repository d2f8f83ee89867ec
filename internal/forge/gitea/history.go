package gitea

import (
	"context"
	"slices"
	"time"

	"aiteam/internal/forge"
)

// entry is one line of an issue's timeline.
type entry struct {
	Type    string    `json:"type"`
	User    user      `json:"user"`
	Body    string    `json:"body"`
	Label   label     `json:"label"`
	Created time.Time `json:"created_at"`
}

func (e entry) kind() forge.EventKind {
	switch e.Type {
	case "label":
		if e.Body == "1" {
			return forge.Labelled
		}
		return forge.Unlabelled
	case "close":
		return forge.Closed
	case "reopen":
		return forge.Reopened
	case "change_title":
		return forge.Retitled
	}
	return ""
}

// History always holds one Edited by the issue's author, because Gitea's API shows no edit of a body
// and any later activity hides the trace that one leaves. It stands at the last moment at which an edit
// can have happened: before the events of the issue's last update, or at the end if that was no event.
func (g *gitea) History(ctx context.Context, number int) ([]forge.Event, error) {
	var events []forge.Event
	// This list's total is only that of the page.
	for at := 1; ; at++ {
		entries, _, err := page[entry](ctx, g.api, g.issuePath(number)+"/timeline", at)
		if err != nil {
			return nil, orGone(err)
		}
		if len(entries) == 0 {
			break
		}
		for _, entry := range entries {
			if kind := entry.kind(); kind != "" {
				events = append(events, forge.Event{Kind: kind, Label: entry.Label.Name, By: entry.User.account(), At: entry.Created})
			}
		}
	}
	// Read last, so that it covers an edit made while the timeline was read.
	stored, err := get[issue](ctx, g.api, g.issuePath(number))
	if err != nil {
		return nil, orGone(err)
	}
	at, _ := slices.BinarySearchFunc(events, stored.Updated, func(e forge.Event, t time.Time) int { return e.At.Compare(t) })
	return slices.Insert(events, at, forge.Event{Kind: forge.Edited, By: stored.author(), At: stored.Updated}), nil
}
