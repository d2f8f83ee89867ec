package forgetest

import (
	"errors"
	"net/http"
	"strings"

	"aiteam/internal/forge"
)

func describesProject(r *rig) {
	project, err := r.forge.Describe(r.ctx)
	r.OK(err)
	r.Equal("default branch", project.DefaultBranch, "main")
	r.Equal("public", project.Public, false)
	r.Equal("own name", project.Self.Name, string(Bot))
	if project.Self.ID == 0 || project.WebURL == "" || project.CloneURL == "" {
		r.Errorf("the project is incomplete: %+v", project)
	}
	if strings.Contains(project.CloneURL, r.world.Settings().Token) {
		r.Error("the clone URL holds the token")
	}

	r.OK(r.world.MakePublic())
	project, err = r.forge.Describe(r.ctx)
	r.OK(err)
	r.Equal("public", project.Public, true)
}

func refusesWrongSettings(r *rig) {
	const badToken = "0123456789abcdef0123456789abcdef01234567"
	for what, change := range map[string]func(*forge.Settings){
		"a bad token":     func(s *forge.Settings) { s.Token = badToken },
		"no such project": func(s *forge.Settings) { s.Project += "0000" },
	} {
		_, err := r.openWith(change).Describe(r.ctx)
		if _, refused := errors.AsType[*forge.Refused](err); !refused {
			r.Fatalf("%s: got %v, want a *Refused", what, err)
		}
		if strings.Contains(err.Error(), badToken) || strings.Contains(err.Error(), r.world.Settings().Token) {
			r.Errorf("%s: the error holds the token: %v", what, err)
		}
	}

	r.proxy.Fail("", "", http.StatusUnauthorized, -1)
	_, err := r.forge.Changes(r.ctx, "")
	if _, refused := errors.AsType[*forge.Refused](err); !refused {
		r.Errorf("a token that has expired: got %v, want a *Refused", err)
	}
}

func tellsWritersFromStrangers(r *rig) {
	for person, want := range map[Person]bool{Member: true, Approver: true, Bot: true, Stranger: false} {
		number := r.openIssue(person, "From "+string(person))
		author := r.issueIn(r.changes(""), number).Author
		r.Equal("author", author.Name, string(person))
		can, err := r.forge.CanWrite(r.ctx, author)
		r.OK(err)
		r.Equal(string(person)+" can write", can, want)
	}
	can, err := r.forge.CanWrite(r.ctx, forge.User{})
	r.OK(err)
	r.Equal("a deleted account can write", can, false)
}

func preparesMissingLabels(r *rig) {
	r.OK(r.forge.Prepare(r.ctx, []forge.Label{{Name: todo, Colour: "1f75cb"}}))
	r.prepare()
	r.proxy.Requests()
	r.proxy.capPages(2)
	r.forge = r.openWith(func(*forge.Settings) {})
	r.prepare()
	r.Equal("writes when nothing is missing", r.writes(), []string(nil))

	issue, err := r.forge.CreateIssue(r.ctx, forge.Issue{Title: "Labelled", Labels: []string{todo, doing, theirs}})
	r.OK(err)
	r.Equal("labels", sorted(issue).Labels, []string{theirs, doing, todo})
}
