package gitlab

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	gl "github.com/xanzy/go-gitlab"

	"aiteam/internal/forge"
)

// GitLab's API has no reviews. Submitting one leaves its inline comments, each of which is a Review
// here, its summary as a comment in the conversation, and its verdict as a system note.
const (
	askedForChanges = "requested changes"
	approved        = "approved this merge request"
	dismissed       = "removed review request for "
)

func (a *adapter) Reviews(ctx context.Context, number int) ([]forge.Review, error) {
	notes, err := a.notes(ctx, forge.Thread{Number: number, IsRequest: true})
	if err != nil {
		return nil, err
	}
	reviewers, err := allPages(func(page gl.ListOptions) ([]*gl.MergeRequestReviewer, *gl.Response, error) {
		return getList[*gl.MergeRequestReviewer](ctx, a, fmt.Sprintf("merge_requests/%d/reviewers", number), page)
	})
	if err != nil && statusOf(err) != http.StatusNotFound { // nobody can ask for changes on a server without the list
		return nil, a.failure(fmt.Sprintf("list the reviewers of merge request !%d", number), err)
	}
	reviews := reviewsOf(notes)
	// The list leaves out whoever was not asked to review, but does not depend on a note's wording.
	for _, reviewer := range reviewers {
		if reviewer.State != "requested_changes" || reviewer.User == nil {
			continue
		}
		author := userOf(reviewer.User.ID, reviewer.User.Username)
		if !slices.ContainsFunc(reviews, func(review forge.Review) bool { return review.Blocks && review.Author == author }) {
			reviews = append(reviews, forge.Review{ID: "reviewer-" + author.Name, Author: author, Blocks: true})
		}
	}
	return reviews, nil
}

func reviewsOf(notes []*gl.Note) []forge.Review {
	var reviews []forge.Review
	lift := func(whose func(forge.User) bool) {
		for i := range reviews {
			reviews[i].Blocks = reviews[i].Blocks && !whose(reviews[i].Author)
		}
	}
	for _, note := range notes {
		review := forge.Review{ID: strconv.Itoa(note.ID), Author: authorOf(note)}
		switch {
		case !note.System:
			if isInline(note) {
				review.Body = wordsOf(note)
				reviews = append(reviews, review)
			}
		case note.Body == askedForChanges || note.Body == approved:
			lift(func(user forge.User) bool { return user == review.Author })
			review.Blocks = note.Body == askedForChanges
			reviews = append(reviews, review)
		case strings.HasPrefix(note.Body, dismissed) || strings.HasPrefix(note.Body, "requested review from "):
			_, names, _ := strings.Cut(strings.ReplaceAll(note.Body, ",", ""), dismissed)
			lift(func(user forge.User) bool { return slices.Contains(strings.Fields(names), "@"+user.Name) })
		}
	}
	return reviews
}

func wordsOf(note *gl.Note) string {
	at := note.Position
	if at == nil {
		return note.Body
	}
	place := cmp.Or(at.NewPath, at.OldPath)
	if line := cmp.Or(at.NewLine, at.OldLine); line != 0 {
		place += ":" + strconv.Itoa(line)
	}
	return place + ": " + note.Body
}
