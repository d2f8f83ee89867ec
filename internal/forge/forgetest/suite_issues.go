package forgetest

import (
	"errors"
	"fmt"
	"slices"

	"aiteam/internal/forge"
)

const awkwardText = "Příliš \"žluťoučký\" <b>kůň</b> & 100%\n\n- [ ] `a\\b`\n\n<!-- aiteam: STORY-001 -->"

func createsAndEditsIssue(r *rig) {
	r.prepare()
	project, err := r.forge.Describe(r.ctx)
	r.OK(err)
	want := forge.Issue{Title: "[STORY-001] Žluť & <more>", Body: awkwardText, Labels: []string{todo}}
	got, err := r.forge.CreateIssue(r.ctx, want)
	r.OK(err)
	want.Number, want.Open, want.Author = got.Number, true, project.Self
	r.Equal("the created issue", got, want)

	edit := func(what string, change forge.IssueEdit) {
		r.Helper()
		got, err := r.forge.EditIssue(r.ctx, want.Number, change)
		r.OK(err)
		r.Equal("the answer to "+what, sorted(got), want)
		r.Equal("the issue after "+what, r.issueIn(r.changes(""), want.Number), want)
	}
	r.OK(r.world.EditIssue(Member, want.Number, forge.IssueEdit{AddLabels: []string{theirs}}))
	want.Labels = []string{theirs, doing}
	swap := forge.IssueEdit{AddLabels: []string{doing}, RemoveLabels: []string{todo}}
	edit("swapping labels", swap)
	edit("swapping them again", swap)
	want.Title, want.Open = "Another title", false
	edit("retitling and closing", forge.IssueEdit{Title: &want.Title, Open: &want.Open})
	want.Body, want.Open, want.Labels = "", true, []string{doing}
	edit("emptying and reopening", forge.IssueEdit{Body: &want.Body, Open: &want.Open, RemoveLabels: []string{theirs}})

	for _, change := range []forge.IssueEdit{{Title: &want.Title}, swap, {RemoveLabels: []string{todo}}} {
		if _, err := r.forge.EditIssue(r.ctx, 9999, change); !errors.Is(err, forge.ErrGone) {
			r.Errorf("editing an issue that is not there: got %v, want ErrGone", err)
		}
	}
}

func (r *rig) history(number int) []string {
	r.Helper()
	events, err := r.forge.History(r.ctx, number)
	r.OK(err)
	if !slices.IsSortedFunc(events, func(a, b forge.Event) int { return a.At.Compare(b.At) }) ||
		slices.ContainsFunc(events, func(e forge.Event) bool { return e.At.IsZero() || e.By.ID == 0 }) {
		r.Errorf("events lack a time or an account, or are out of order: %+v", events)
	}
	return each(events, func(e forge.Event) string { return event(Person(e.By.Name), e.Kind, e.Label) })
}

func event(by Person, kind forge.EventKind, label string) string {
	return fmt.Sprintf("%s %s %s", by, kind, label)
}

func tellsWhoChangedIssue(r *rig) {
	r.prepare()
	number := r.openIssue(Stranger, "An idea")
	r.OK(r.world.EditIssue(Member, number, forge.IssueEdit{AddLabels: []string{todo}}))
	r.OK(r.world.EditIssue(Stranger, number, forge.IssueEdit{Title: new("Another idea")}))
	r.OK(r.world.Comment(Stranger, forge.Thread{Number: number}, "A comment is no event."))
	r.OK(r.world.EditIssue(Stranger, number, forge.IssueEdit{Open: new(false)}))
	r.OK(r.world.EditIssue(Member, number, forge.IssueEdit{Open: new(true)}))
	_, err := r.forge.EditIssue(r.ctx, number, forge.IssueEdit{RemoveLabels: []string{todo}})
	r.OK(err)

	r.proxy.capPages(2)
	// A forge that keeps no record of edits has to suspect one.
	got := slices.DeleteFunc(r.history(number), func(e string) bool { return e == event(Stranger, forge.Edited, "") })
	want := []string{
		event(Member, forge.Labelled, todo), event(Stranger, forge.Retitled, ""), event(Stranger, forge.Closed, ""),
		event(Member, forge.Reopened, ""), event(Bot, forge.Unlabelled, todo),
	}
	// Events of different kinds can share one instant, and then have no order.
	r.Equal("history", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
	if slices.Index(got, want[0]) > slices.Index(got, want[4]) || slices.Index(got, want[2]) > slices.Index(got, want[3]) {
		r.Errorf("the history is not oldest first: %q", got)
	}
}

func blamesStrangerForEdit(r *rig) {
	r.prepare()
	number := r.openIssue(Stranger, "An idea")
	r.OK(r.world.EditIssue(Member, number, forge.IssueEdit{AddLabels: []string{todo}}))
	r.OK(r.world.EditIssue(Stranger, number, forge.IssueEdit{Body: new("Something else.")}))
	r.OK(r.world.Comment(Member, forge.Thread{Number: number}, "Later activity must not hide the edit."))
	if history := r.history(number); !slices.Contains(history, event(Stranger, forge.Edited, "")) {
		r.Errorf("the stranger's edit is not in %q", history)
	}
}

func keepsThreadsApart(r *rig) {
	issue := forge.Thread{Number: r.openIssue(Member, "A story")}
	request := forge.Thread{Number: r.propose("story").Number, IsRequest: true}
	cursor := r.changes("").Cursor

	var want []forge.Comment
	for _, thread := range []forge.Thread{issue, request} {
		text := fmt.Sprintf("On %+v.", thread)
		r.OK(r.world.Comment(Member, thread, text))
		r.OK(r.forge.Comment(r.ctx, thread, awkwardText))
		r.OK(r.world.Comment(Stranger, thread, "Me too."))
		r.OK(r.world.EditIssue(Member, issue.Number, forge.IssueEdit{Title: &text}))

		got := r.comments(thread)
		r.Equal("bodies", bodies(got), []string{text, awkwardText, "Me too."})
		r.Equal("authors", each(got, func(c forge.Comment) Person { return Person(c.Author.Name) }), []Person{Member, Bot, Stranger})
		r.Equal("threads", each(got, func(c forge.Comment) forge.Thread { return c.On }), []forge.Thread{thread, thread, thread})
		want = append(want, got...)
	}
	ids := each(want, func(c forge.Comment) string { return c.ID })
	r.Equal("distinct IDs", len(slices.Compact(slices.Sorted(slices.Values(ids)))), len(want))

	got := r.changes(cursor).Comments
	slices.SortStableFunc(got, func(a, b forge.Comment) int {
		return slices.Index([]forge.Thread{issue, request}, a.On) - slices.Index([]forge.Thread{issue, request}, b.On)
	})
	r.Equal("comments among the changes", got, want)

	all := r.changes("")
	r.Equal("issues without a cursor", each(all.Issues, func(i forge.Issue) int { return i.Number }), []int{issue.Number})
	r.Equal("comments and requests without a cursor", len(all.Comments)+len(all.Requests), 0)
}
