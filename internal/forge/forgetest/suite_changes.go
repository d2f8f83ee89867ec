package forgetest

import (
	"fmt"
	"slices"

	"aiteam/internal/forge"
)

const (
	// overOnePage is more than any forge puts on a page.
	overOnePage   = 105
	quietRequests = 3
)

// missesNoIssueChange acts straight after each look, so that most changes share its second.
func missesNoIssueChange(r *rig) {
	r.prepare()
	cursor := r.changes("").Cursor
	look := func() forge.Changes {
		r.Helper()
		changes := r.changes(cursor)
		cursor = changes.Cursor
		return changes
	}
	number := r.openIssue(Member, "First")
	want := r.issueIn(look(), number)
	r.Equal("title", want.Title, "First")

	edit := func(what string, change forge.IssueEdit) {
		r.Helper()
		r.OK(r.world.EditIssue(Member, number, change))
		r.Equal("the issue after "+what, r.issueIn(look(), number), want)
	}
	want.Title = "Second"
	edit("a new title", forge.IssueEdit{Title: &want.Title})
	want.Body = "Rewritten."
	edit("a new body", forge.IssueEdit{Body: &want.Body})
	want.Labels = []string{todo}
	edit("a label", forge.IssueEdit{AddLabels: want.Labels})
	want.Labels = nil
	edit("a label less", forge.IssueEdit{RemoveLabels: []string{todo}})
	want.Open = false
	edit("closing", forge.IssueEdit{Open: &want.Open})

	for _, text := range []string{"One.", "Two."} {
		r.OK(r.world.Comment(Member, forge.Thread{Number: number}, text))
		if got := bodies(look().Comments); !slices.Contains(got, text) {
			r.Errorf("the comment %q is not in %q", text, got)
		}
	}
}

func missesNoRequestChange(r *rig) {
	first, second := r.propose("first"), r.propose("second")
	cursor := r.changes("").Cursor
	expect := func(what string, number int) {
		r.Helper()
		r.eventually(what+" is among the changes", func() bool {
			changes := r.changes(cursor)
			cursor = changes.Cursor
			r.Equal("issues", changes.Issues, []forge.Issue(nil))
			return slices.Contains(changes.Requests, number)
		})
	}
	r.awaitHead(first.Number, r.push(first.Source, first.Source, "more.txt", "more\n"))
	expect("a push", first.Number)
	r.OK(r.world.Review(Member, second.Number, true, "Not like this."))
	expect("a review", second.Number)
	r.OK(r.world.Merge(Member, first.Number))
	expect("a merge", first.Number)
	r.OK(r.world.CloseRequest(Member, second.Number))
	expect("a close", second.Number)

	merged := r.request(first.Number)
	r.Equal("state after a person's merge", merged.State, forge.RequestMerged)
	r.Equal("commit of a person's merge", merged.Commit, r.tip("main"))
	r.Equal("state after a person's close", r.request(second.Number).State, forge.RequestClosed)
}

func pagesAndThenIsQuiet(r *rig) {
	before := r.changes("").Cursor
	var numbers []int
	var texts []string
	for i := range overOnePage {
		numbers = append(numbers, r.openIssue(Member, fmt.Sprint("Story ", i)))
	}
	thread := forge.Thread{Number: numbers[0]}
	r.OK(r.world.EditIssue(Member, numbers[1], forge.IssueEdit{Open: new(false)}))
	r.quietAfter(r.changes("").Cursor)
	for i := range overOnePage {
		texts = append(texts, fmt.Sprint("Comment ", i))
		r.OK(r.world.Comment(Member, thread, texts[i]))
	}

	since := r.changes(before)
	cursor := r.quietAfter(since.Cursor)
	r.Equal("comments among the changes", bodies(since.Comments), texts)
	r.Equal("the thread", bodies(r.comments(thread)), texts)
	for _, changes := range []forge.Changes{since, r.changes("")} {
		got := each(changes.Issues, func(i forge.Issue) int { return i.Number })
		r.Equal("issues", slices.Compact(slices.Sorted(slices.Values(got))), numbers)
	}

	middle := numbers[overOnePage/2]
	r.OK(r.world.EditIssue(Member, middle, forge.IssueEdit{Body: new("One among many.")}))
	r.Equal("an edit after the quiet", r.issueIn(r.changes(cursor), middle).Body, "One among many.")
}

// quietAfter opens the adapter anew for each look, as each cycle does, so that only the cursor can help it.
func (r *rig) quietAfter(cursor forge.Cursor) forge.Cursor {
	r.Helper()
	for range 2 {
		r.forge = r.openWith(func(*forge.Settings) {})
		r.proxy.Requests()
		cursor = r.changes(cursor).Cursor
		if requests := r.proxy.Requests(); len(requests) > quietRequests {
			r.Fatalf("with nothing changed, Changes made %d requests: %q", len(requests), requests)
		}
	}
	return cursor
}

func pagesOtherLists(r *rig) {
	want := []int{r.propose("a").Number, r.propose("b").Number, r.propose("c").Number}
	r.OK(r.world.Review(Approver, want[0], false, "Fine."))
	r.OK(r.world.Review(Member, want[0], true, "Not fine."))
	r.proxy.capPages(1)
	r.Equal("open requests", r.openNumbers(), want)
	r.Equal("blocking reviews", len(r.blockers(want[0])), 1)
}
