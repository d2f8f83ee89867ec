package forgetest

import (
	"errors"

	"aiteam/internal/forge"
)

const (
	mergeMessage = "Add the story\n\nIt was asked for."
	// unhindered is the outcome of a merge that happened.
	unhindered forge.Hindrance = ""
)

// merge tries until the forge has made up its mind.
func (r *rig) merge(number int, head string) (why forge.Hindrance) {
	r.Helper()
	r.eventually("the forge knows whether it can merge", func() bool {
		err := r.forge.Merge(r.ctx, number, head, mergeMessage)
		if refusal, ok := errors.AsType[*forge.NotMerged](err); ok {
			why = refusal.Why
			return why != forge.NotYet
		}
		r.ok(err)
		why = unhindered
		return true
	})
	return why
}

func mergesOnlyJudgedHead(r *rig) {
	request := r.propose("story")
	base := r.tip("main")
	head := r.push(request.Source, request.Source, "more.txt", "more\n")
	r.awaitHead(request.Number, head)
	r.equal("merging a stale head", r.merge(request.Number, request.Head), forge.HeadMoved)
	r.equal("main after the refusal", r.tip("main"), base)

	r.equal("merging the head", r.merge(request.Number, head), unhindered)
	got := r.request(request.Number)
	r.equal("state", got.State, forge.RequestMerged)
	r.equal("commit", got.Commit, r.tip("main"))
	r.equal("what main gained", r.git("log", "--format=%B", base+".."+got.Commit), mergeMessage)
	r.equal("the tree's difference from the head", r.git("diff", head, got.Commit), "")
	r.equal("the branch", r.tip(request.Source), head)
	r.equal("open requests", r.openNumbers(), []int(nil))
}

func doesNotMergeConflict(r *rig) {
	ours := r.push("ai-team/story", "main", "same.txt", "ours\n")
	apart := r.push("ai-team/apart", "main", "apart.txt", "apart\n")
	base := r.push("main", "main", "same.txt", "theirs\n")
	r.equal("merging a conflict", r.merge(r.openRequest("ai-team/story", ours).Number, ours), forge.Behind)
	r.equal("main", r.tip("main"), base)
	r.equal("merging an older branch that does not conflict", r.merge(r.openRequest("ai-team/apart", apart).Number, apart), unhindered)
}

func mergesProtectedOnceApproved(r *rig) {
	request := r.propose("story")
	r.ok(r.world.Protect("main", 1))
	r.proxy.Requests()
	alone := r.openWith(func(s *forge.Settings) { s.ApproverToken = "" })
	r.ok(alone.Approve(r.ctx, request.Number, request.Head))
	r.equal("writes of an approval without a second token", r.writes(), []string(nil))
	r.equal("merging without approval", r.merge(request.Number, request.Head), forge.Protected)
	r.equal("state", r.request(request.Number).State, forge.RequestOpen)

	r.ok(r.forge.Approve(r.ctx, request.Number, request.Head))
	r.ok(r.forge.Approve(r.ctx, request.Number, request.Head))
	r.equal("merging with approval", r.merge(request.Number, request.Head), unhindered)
	r.equal("commit", r.request(request.Number).Commit, r.tip("main"))
}
