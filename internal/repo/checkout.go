package repo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Checkout returns the named scratch worktree, detached and holding exactly c: ignored files are gone too.
func (r *Repo) Checkout(ctx context.Context, name string, c Commit) (*Worktree, error) {
	if err := validateWorktreeName(name); err != nil {
		return nil, err
	}
	return r.checkout(ctx, name, c)
}

func (r *Repo) checkout(ctx context.Context, name string, c Commit) (*Worktree, error) {
	w, err := r.worktreeNamed(name)
	if err == nil {
		_, err = r.store.commit(c)
	}
	if err == nil {
		err = w.link(string(c))
	}
	if err == nil {
		err = w.fill(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("check out %s in worktree %s: %w", c.Short(), name, err)
	}
	return w, nil
}

// fill makes the directory hold exactly the files of HEAD.
func (w *Worktree) fill(ctx context.Context) error {
	nested, err := w.defuse()
	if err != nil {
		return err
	}
	if err := removeAll(append(nested, w.gitFile(stateFile))...); err != nil {
		return err
	}
	if err := w.forgetMerge(); err != nil {
		return err
	}
	if entries, err := os.ReadDir(w.Dir()); err != nil || len(entries) > 1 {
		if err := w.removeUntracked(ctx); err != nil {
			return err
		}
	}
	if err := w.git.do(ctx, "read-tree", "--reset", "-u", "HEAD"); err != nil {
		return err
	}
	return removeAll(w.gitFile(unfilledMark))
}

func (w *Worktree) removeUntracked(ctx context.Context) error {
	if err := w.git.do(ctx, "clean", "-ffdxq"); err != nil {
		return err
	}
	// git clean does not look into the directory of a submodule.
	out, err := w.git.read(ctx, "ls-files", "--stage", "-z")
	for _, record := range records(out) {
		if _, path, _ := strings.Cut(record, "\t"); strings.HasPrefix(record, "160000 ") {
			if _, reached := lstatWithin(w.Dir(), path); reached == path {
				err = errors.Join(err, removeAll(filepath.Join(w.Dir(), path)))
			}
		}
	}
	return err
}
