package forgetest

import (
	"slices"

	"aiteam/internal/forge"
)

// OpenIssue drops the labels of an account that may not write.
func (s *Store) OpenIssue(by Person, title, body string, labels []string) *Item {
	issue := s.add(&Item{Title: title, Author: by}, body)
	if s.CanWrite(by) {
		s.relabel(by, issue, labels, nil)
	}
	return issue
}

func (s *Store) add(item *Item, body string) *Item {
	last := &s.lastIssue
	if item.IsRequest && !s.dialect.SharedNumbers {
		last = &s.lastRequest
	}
	*last++
	item.Number, item.ID, item.Open = *last, s.NextID(), true
	item.Created = s.Now()
	item.Updated = item.Created
	s.Items = append(s.Items, item)
	s.noticeMentions(item.Author, item.Title)
	s.accept(item.Author, item, body, func(rest string) { item.Body = rest })
	return item
}

// Edit changes an issue or a merge request. An author who may not write cannot change labels.
func (s *Store) Edit(by Person, item *Item, edit forge.IssueEdit) error {
	if !s.CanWrite(by) && by != item.Author {
		return ErrForbidden
	}
	if edit.Title != nil && *edit.Title != item.Title {
		s.record(item, Change{Kind: forge.Retitled, From: item.Title, To: *edit.Title, By: by})
		item.Title = *edit.Title
		s.noticeMentions(by, item.Title)
	}
	if s.CanWrite(by) {
		s.relabel(by, item, edit.AddLabels, edit.RemoveLabels)
	}
	if edit.Open != nil {
		s.SetOpen(by, item, *edit.Open)
	}
	if edit.Body != nil {
		s.accept(by, item, *edit.Body, func(rest string) {
			if rest != item.Body {
				item.Body = rest
				s.record(item, Change{Kind: forge.Edited, By: by})
			}
		})
	}
	return nil
}

// SetOpen closes or reopens an item, whatever the account's rights. A merged request stays as it is.
func (s *Store) SetOpen(by Person, item *Item, open bool) {
	if item.Open == open || item.Commit != "" {
		return
	}
	item.Open = open
	kind := forge.Closed
	if open {
		kind = forge.Reopened
	}
	s.record(item, Change{Kind: kind, By: by})
}

func (s *Store) relabel(by Person, item *Item, add, remove []string) {
	for _, name := range add {
		if slices.Contains(item.Labels, name) {
			continue
		}
		if !s.HasLabel(name) {
			s.Labels = append(s.Labels, forge.Label{Name: name, Colour: "EDEDED"})
		}
		item.Labels = append(item.Labels, name)
		s.record(item, Change{Kind: forge.Labelled, Label: name, By: by})
	}
	for _, name := range remove {
		if i := slices.Index(item.Labels, name); i >= 0 {
			item.Labels = slices.Delete(item.Labels, i, i+1)
			s.record(item, Change{Kind: forge.Unlabelled, Label: name, By: by})
		}
	}
}

// HasLabel reports whether the project has a label of exactly that name.
func (s *Store) HasLabel(name string) bool {
	return slices.ContainsFunc(s.Labels, func(label forge.Label) bool { return label.Name == name })
}

func (s *Store) record(item *Item, change Change) {
	change.ID, change.At = s.NextID(), s.Now()
	item.Changes = append(item.Changes, change)
	if change.Label != "" {
		s.touch(item)
		return
	}
	item.Updated = change.At
}

// Comment returns nil if the text held nothing but commands.
func (s *Store) Comment(by Person, item *Item, body string) *Note {
	var note *Note
	s.accept(by, item, body, func(rest string) {
		if rest != "" {
			note = &Note{ID: s.NextID(), Author: by, Body: rest, At: s.Now()}
			item.Notes = append(item.Notes, note)
			s.touch(item)
		}
	})
	return note
}

func (s *Store) touch(item *Item) {
	if now := s.Now(); now.Sub(item.Updated) >= s.dialect.TouchEvery {
		item.Updated = now
	}
}
