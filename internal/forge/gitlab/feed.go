package gitlab

import (
	"fmt"
	"net/http"
	"time"

	gl "github.com/xanzy/go-gitlab"
)

// overlap is how far each read reaches back before the last. It must pass a minute, since a new
// label or note moves updated_at only if that is older.
const overlap = 2 * time.Minute

// mark is how far a feed has been read.
type mark struct {
	// Since is by the server's clock. It is zero before the first read.
	Since time.Time `json:"since"`
	// Seen holds the digests of the entries from Since on, by their keys.
	Seen map[int]string `json:"seen,omitempty"`
}

// entry is what a feed needs to know of an item.
type entry struct {
	key    int
	at     time.Time
	digest string
}

// feed is a list that GitLab gives newest first. In that order, an item that changes during a read
// pushes no other out of it.
type feed[T any] struct {
	list  func(page int) ([]T, *gl.Response, error)
	entry func(T) entry
	// whole has the first read go back to the beginning.
	whole bool
}

// reading is the outcome of reading a feed.
type reading[T any] struct {
	// recent are the items from the mark on, and fresh those of them that it had not seen.
	recent, fresh []T
	mark          mark
}

// read takes one request when nothing has changed.
func (f feed[T]) read(last mark) (reading[T], error) {
	result := reading[T]{mark: mark{Seen: map[int]string{}}}
	listed := map[int]bool{}
	for page := 1; ; page++ {
		items, response, err := f.list(page)
		if err != nil {
			return result, err
		}
		if page == 1 {
			now, err := http.ParseTime(response.Header.Get("Date"))
			if err != nil {
				return result, fmt.Errorf("read the server's time: %w", err)
			}
			result.mark.Since = now.Add(-overlap)
			if last.Since.IsZero() && !f.whole {
				last.Since = result.mark.Since
			}
		}
		ended := response.NextPage <= page
		for _, item := range items {
			switch entry := f.entry(item); {
			case entry.at.Before(last.Since):
				ended = true
			case !listed[entry.key]:
				listed[entry.key] = true
				result.add(item, entry, last)
			}
		}
		if ended {
			return result, nil
		}
		if len(result.recent) > 0 && len(result.fresh) == 0 {
			// The mark stays, so whatever is behind this page is read with the next change.
			result.mark = last
			return result, nil
		}
	}
}

func (r *reading[T]) add(item T, entry entry, last mark) {
	r.recent = append(r.recent, item)
	if digest, seen := last.Seen[entry.key]; !seen || digest != entry.digest {
		r.fresh = append(r.fresh, item)
	}
	if !entry.at.Before(r.mark.Since) {
		r.mark.Seen[entry.key] = entry.digest
	}
}
