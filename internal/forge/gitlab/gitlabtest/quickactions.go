package gitlabtest

import (
	"slices"
	"strings"

	"aiteam/internal/forge"
	"aiteam/internal/forge/forgetest"
)

// quickActions are GitLab's commands, less some that only paid tiers have.
const quickActions = `approve assign assign_reviewer award cc clone close confidential copy_metadata done draft
	due duplicate estimate label labels lock merge milestone move promote react ready reassign rebase relabel relate
	remove_label reopen request_review reviewer shrug spend submit_review subscribe tableflip target_branch title todo
	unapprove unassign unlabel unlock unsubscribe weight`

type quickAction struct{ name, argument string }

// takeQuickActions exempts fenced code and fenced quotes, which is less than GitLab exempts.
func takeQuickActions(text string) (string, func(*forgetest.Store, forgetest.Person, *forgetest.Item)) {
	var rest strings.Builder
	var actions []quickAction
	fence := ""
	for line := range strings.Lines(strings.ReplaceAll(text, "\r", "")) {
		word, argument, _ := strings.Cut(strings.TrimRight(line, " \t\n"), " ")
		name, slashed := strings.CutPrefix(strings.ToLower(word), "/")
		switch {
		case fence != "":
			if strings.HasPrefix(line, fence) {
				fence = ""
			}
		case strings.HasPrefix(line, "```") || word == ">>>":
			fence = line[:3]
		case slashed && slices.Contains(strings.Fields(quickActions), name):
			actions = append(actions, quickAction{name, argument})
			continue
		}
		rest.WriteString(line)
	}
	return strings.TrimRight(rest.String(), " \t\n"), func(store *forgetest.Store, by forgetest.Person, on *forgetest.Item) {
		for _, action := range actions {
			if by.IsOurs() {
				store.Effect("%s ran /%s", by, action.name)
			}
			_ = action.run(store, by, on) // GitLab passes over a command that does not apply
		}
	}
}

// run does nothing for a command whose result a Store cannot hold.
func (q quickAction) run(store *forgetest.Store, by forgetest.Person, on *forgetest.Item) error {
	labels := strings.Fields(strings.NewReplacer("~", "", `"`, "").Replace(q.argument))
	switch {
	case q.name == "close" || q.name == "reopen":
		return store.Edit(by, on, forge.IssueEdit{Open: new(q.name == "reopen")})
	case q.name == "title":
		return store.Edit(by, on, forge.IssueEdit{Title: &q.argument})
	case q.name == "label":
		return store.Edit(by, on, forge.IssueEdit{AddLabels: labels})
	case q.name == "unlabel":
		return store.Edit(by, on, forge.IssueEdit{RemoveLabels: labels})
	case q.name == "approve" && on.IsRequest:
		_, err := store.Review(by, on, false, "")
		return err
	case q.name == "merge" && on.IsRequest:
		return store.Merge(by, on, forgetest.Merging{})
	}
	return nil
}
