package githubtest

import (
	"fmt"
	"slices"
	"time"

	"aiteam/internal/forge"
	"aiteam/internal/forge/forgetest"
)

const projectID, fieldID = "PVT_1", "PVTSSF_status"

// project is the board, with GitHub's default workflows: a new card gets Todo, and a closed issue's gets Done.
type project struct {
	options []option
	cards   []*card
	updated time.Time
}

type option struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Color       string `json:"color"`
	Description string `json:"description"`
}

type card struct {
	id      string
	creator forgetest.Person
	// issue is nil for a draft.
	issue      *forgetest.Item
	draftTitle string
	option     string
	moved      time.Time
	timeline   []timelineEvent
	// followed is how many of the issue's changes the workflows have seen.
	followed int
}

func newProject() project {
	return project{options: []option{
		{"todo", "Todo", "GREEN", "Not started"}, {"doing", "In Progress", "YELLOW", ""}, {"done", "Done", "PURPLE", ""},
	}}
}

// MoveCard drops an issue in a column, which it adds if need be. A project's members need no right in the repository.
func (s *Server) MoveCard(by forgetest.Person, issue int, column forge.Column) error {
	return s.WithItem(forge.Thread{Number: issue}, func(_ *forgetest.Store, item *forgetest.Item) error {
		s.api.runWorkflows()
		s.api.setStatus(s.api.addCard(by, item), s.api.optionNamed(column), by, false)
		return nil
	})
}

// AddCard puts an issue on the board and leaves its column to the workflow. If automated, a workflow of by's adds it.
func (s *Server) AddCard(by forgetest.Person, issue int, automated bool) error {
	return s.WithItem(forge.Thread{Number: issue}, func(_ *forgetest.Store, item *forgetest.Item) error {
		s.api.addCard(by, item).timeline[0].WasAutomated = &automated
		return nil
	})
}

// AddDraft puts a card that is no issue in a column.
func (s *Server) AddDraft(by forgetest.Person, title string, column forge.Column) {
	s.locked(func() {
		draft := s.api.newCard(by)
		draft.draftTitle = title
		s.api.setStatus(draft, s.api.optionNamed(column), by, false)
	})
}

// Column is empty for an issue that is not on the board. Todo counts as Ready.
func (s *Server) Column(issue int) (column forge.Column) {
	s.locked(func() {
		s.api.runWorkflows()
		if card := s.api.cardOf(s.api.Find(forge.Thread{Number: issue})); card != nil {
			column = columnOf(s.api.optionName(card.option))
		}
	})
	return column
}

// ColumnNames returns the Status field's options, left to right.
func (s *Server) ColumnNames() (names []string) {
	s.locked(func() { names = each(s.api.project.options, func(o option) string { return o.Name }) })
	return names
}

func columnOf(name string) forge.Column {
	if name == "Todo" {
		return forge.Ready
	}
	return forge.Column(name)
}

func (a *api) optionName(id string) string {
	for _, o := range a.project.options {
		if o.ID == id {
			return o.Name
		}
	}
	return ""
}

func (a *api) optionNamed(column forge.Column) string {
	for _, o := range a.project.options {
		if columnOf(o.Name) == column {
			return o.ID
		}
	}
	added := option{ID: fmt.Sprint("option-", a.NextID()), Name: string(column), Color: "BLUE"}
	a.project.options = append(a.project.options, added)
	return added.ID
}

func (a *api) findCard(match func(*card) bool) *card {
	if i := slices.IndexFunc(a.project.cards, match); i >= 0 {
		return a.project.cards[i]
	}
	return nil
}

func (a *api) cardOf(issue *forgetest.Item) *card {
	return a.findCard(func(c *card) bool { return issue != nil && c.issue == issue })
}

func (a *api) newCard(by forgetest.Person) *card {
	added := &card{id: fmt.Sprint("PVTI_", a.NextID()), creator: by}
	a.project.cards = append(a.project.cards, added)
	return added
}

func (a *api) addCard(by forgetest.Person, issue *forgetest.Item) *card {
	if existing := a.cardOf(issue); existing != nil {
		return existing
	}
	added := a.newCard(by)
	added.issue, added.followed = issue, len(issue.Changes)
	added.timeline = []timelineEvent{{Kind: "AddedToProjectV2Event", Project: node{projectID}, Actor: actorOf(by), WasAutomated: new(false)}}
	a.setStatus(added, "todo", forgetest.Member, true)
	return added
}

// setStatus takes for a workflow's actor the person who switched it on.
func (a *api) setStatus(c *card, option string, by forgetest.Person, automated bool) {
	if c.option == option || a.optionName(option) == "" {
		return
	}
	if c.issue != nil {
		c.timeline = append(c.timeline, timelineEvent{
			Kind: "ProjectV2ItemStatusChangedEvent", Project: node{projectID}, Actor: actorOf(by), WasAutomated: &automated,
			PreviousStatus: new(a.optionName(c.option)), Status: a.optionName(option),
		})
	}
	c.option, c.moved = option, a.Now().Truncate(time.Second)
	if a.options.StaleProject {
		return
	}
	// A test moves cards faster than a person can, so each move gets a second of its own.
	a.project.updated = a.project.updated.Add(time.Second)
	if a.project.updated.Before(c.moved) {
		a.project.updated = c.moved
	}
}

// runWorkflows catches up with what has happened to the issues. It comes before every use of the board.
func (a *api) runWorkflows() {
	a.project.cards = slices.DeleteFunc(a.project.cards, func(c *card) bool { return c.issue != nil && !slices.Contains(a.Items, c.issue) })
	for _, c := range a.project.cards {
		for ; c.issue != nil && c.followed < len(c.issue.Changes); c.followed++ {
			if c.issue.Changes[c.followed].Kind == forge.Closed {
				a.setStatus(c, "done", forgetest.Member, true)
			}
		}
	}
}
