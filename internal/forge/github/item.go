package github

import (
	"slices"
	"strings"

	"aiteam/internal/forge"
)

const itemFragment = `
fragment item on ProjectV2Item {
  id type creator { ...who } ...status
  content { ... on Issue {
    number title body closed author { ...who } repository { nameWithOwner }
    labels(first: 100) { nodes { name } }
    timelineItems(last: 20, itemTypes: [ADDED_TO_PROJECT_V2_EVENT, PROJECT_V2_ITEM_STATUS_CHANGED_EVENT, CONVERTED_FROM_DRAFT_EVENT]) { nodes {
      __typename
      ... on AddedToProjectV2Event { actor { ...who } project { id } wasAutomated }
      ... on ConvertedFromDraftEvent { project { id } }
      ... on ProjectV2ItemStatusChangedEvent { actor { ...who } project { id } wasAutomated previousStatus status }
    } }
  } }
}` + statusFragment + whoFragment

// item is the answer to itemFragment: a card, which may be a draft, a pull request or another repository's.
type item struct {
	ID, Type string
	Creator  actor
	Status   statusValue
	Content  content
}

type content struct {
	Number        int
	Title, Body   string
	Closed        bool
	Author        actor
	Repository    struct{ NameWithOwner string }
	Labels        struct{ Nodes []struct{ Name string } }
	TimelineItems struct{ Nodes []boardEvent }
}

type boardEvent struct {
	Kind                   string `json:"__typename"`
	Actor                  actor
	Project                node
	WasAutomated           bool
	PreviousStatus, Status string
}

func (i item) isIssueOf(repository string) bool {
	return i.Type == "ISSUE" && strings.EqualFold(i.Content.Repository.NameWithOwner, repository)
}

func (c content) issue() forge.Issue {
	issue := forge.Issue{Number: c.Number, Title: c.Title, Body: c.Body, Open: !c.Closed, Author: c.Author.user()}
	for _, label := range c.Labels.Nodes {
		issue.Labels = append(issue.Labels, label.Name)
	}
	return issue
}

// mover reads from the issue's timeline who put the card in its column. A workflow's move is
// nobody's, since a stranger can set one off, unless it is the first status of a card that a person added.
func (i item) mover(on project) (by forge.User, known bool) {
	at := slices.IndexFunc(on.Field.Options, func(o option) bool { return o.ID == i.Status.OptionID })
	if at < 0 {
		return forge.User{}, true
	}
	var adder forge.User
	var move *boardEvent
	wasDraft := false
	for _, event := range i.Content.TimelineItems.Nodes {
		switch {
		case event.Project.ID != on.ID:
		case event.Kind == "ConvertedFromDraftEvent":
			wasDraft = true
		case event.Kind == "AddedToProjectV2Event":
			adder = event.person()
		default:
			move = &event
		}
	}
	switch {
	case move == nil && wasDraft: // a draft has no timeline
		return i.Creator.user(), true
	case move == nil, plain(move.Status) != plain(on.Field.Options[at].Name):
		return forge.User{}, false
	case move.WasAutomated && move.PreviousStatus == "":
		return adder, true
	}
	return move.person(), true
}

func (e boardEvent) person() forge.User {
	if e.WasAutomated {
		return forge.User{}
	}
	return e.Actor.user()
}
