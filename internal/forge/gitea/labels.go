package gitea

import (
	"context"
	"net/http"
	"slices"

	"aiteam/internal/forge"
)

// plainColour is for a label that is used before it was prepared.
const plainColour = "ededed"

type label struct {
	ID     int64  `json:"id,omitempty"`
	Name   string `json:"name"`
	Colour string `json:"color"`
}

func (g *gitea) Prepare(ctx context.Context, labels []forge.Label) error {
	_, err := g.ensure(ctx, labels)
	return err
}

// labelIDs creates the labels that are missing, because Gitea would drop them without a word.
func (g *gitea) labelIDs(ctx context.Context, names []string) ([]int64, error) {
	labels := make([]forge.Label, len(names))
	for i, name := range names {
		labels[i] = forge.Label{Name: name, Colour: plainColour}
	}
	return g.ensure(ctx, labels)
}

// ensure lists first, because Gitea accepts a second label of the same name.
func (g *gitea) ensure(ctx context.Context, labels []forge.Label) ([]int64, error) {
	if len(labels) == 0 {
		return nil, nil
	}
	known, err := list[label](ctx, g.api, g.repo+"/labels")
	if err != nil {
		return nil, g.orNoProject(err)
	}
	var ids []int64
	for _, wanted := range labels {
		at := slices.IndexFunc(known.items, func(l label) bool { return l.Name == wanted.Name })
		if at < 0 {
			made := label{Name: wanted.Name, Colour: "#" + wanted.Colour}
			if err := g.send(ctx, http.MethodPost, g.repo+"/labels", made, &made); err != nil {
				return nil, err
			}
			at, known.items = len(known.items), append(known.items, made)
		}
		ids = append(ids, known.items[at].ID)
	}
	return ids, nil
}
