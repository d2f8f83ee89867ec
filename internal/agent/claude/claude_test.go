package claude

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"aiteam/internal/agent"
	"aiteam/internal/sandbox"
)

// roles are what the test binary does in place of testing, when its first argument names one.
var roles = map[string]func(args []string){}

func TestMain(m *testing.M) {
	sandbox.Helper()
	if len(os.Args) > 1 && roles[os.Args[1]] != nil {
		roles[os.Args[1]](os.Args[2:])
		return
	}
	os.Exit(m.Run())
}

const (
	schema    = `{"type":"object","properties":{"verdict":{"type":"string"}},"required":["verdict"]}`
	passed    = `{"verdict":"pass"}`
	succeeded = `{"type":"result","structured_output":` + passed + `}`
	// succeed is the least that a stand-in has to do.
	succeed = "\necho '" + succeeded + "'\n"
)

// rig is a made-up user with an aiteam home.
type rig struct {
	*testing.T
	user, home, worktree string
	backend              Backend
	request              agent.Request
}

func newRig(t *testing.T) *rig {
	t.Helper()
	r := &rig{T: t, user: t.TempDir()}
	r.home = filepath.Join(r.user, "my team")
	r.worktree = filepath.Join(r.home, ".aiteam/worktrees/x")
	r.must(os.MkdirAll(r.worktree, 0o755))
	r.backend = Backend{Environ: []string{"HOME=" + r.user, "PATH=" + r.user + "/bin:/usr/bin:/bin"}, Secrets: map[string]string{}}
	r.request = agent.Request{Role: "dev1", Duty: "build", System: "You build.", Prompt: "Build it.", Schema: json.RawMessage(schema), Timeout: time.Minute}
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) write(path, content string) string {
	r.Helper()
	r.must(os.MkdirAll(filepath.Dir(path), 0o755))
	// A fork in another test would hold the file open, and the kernel runs no file that is being written.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	r.must(os.WriteFile(path, []byte(content), 0o644))
	return path
}

func (r *rig) read(path string) string {
	r.Helper()
	data, err := os.ReadFile(path)
	r.must(err)
	return string(data)
}

// standIn installs a shell script as claude.
func (r *rig) standIn(script string) *rig {
	r.Helper()
	r.must(os.Chmod(r.write(r.user+"/bin/claude", "#!/bin/sh\n"+script), 0o755))
	return r
}

func (r *rig) sandbox() *sandbox.Sandbox {
	return &sandbox.Sandbox{Off: sandbox.Available() != nil, Environ: r.backend.Environ, Hidden: []string{r.home}, ScratchDir: r.home + "/.aiteam/scratch"}
}

func (r *rig) session() *sandbox.Session {
	r.Helper()
	session, err := r.sandbox().Open(sandbox.Place{Dir: r.worktree, Writable: true, Read: []string{r.request.ContextDir}})
	r.must(err)
	r.Cleanup(func() { r.must(session.Close()) })
	return session
}

func (r *rig) run() agent.Result { return r.backend.Run(r.Context(), r.session(), r.request) }

func (r *rig) passes() agent.Result {
	r.Helper()
	result := r.run()
	if result.Failure != nil || string(result.Reply) != passed {
		r.Fatalf("reply %s, failure %v", result.Reply, result.Failure)
	}
	return result
}

func (r *rig) fails(want agent.Class) agent.Result {
	r.Helper()
	result := r.run()
	if result.Failure == nil || result.Failure.Class != want || result.Reply != nil {
		r.Fatalf("reply %s, failure %v, want %s", result.Reply, result.Failure, want)
	}
	return result
}

func TestTheCall(t *testing.T) {
	t.Parallel()
	r := newRig(t).standIn(`printf '%s\n' "$@" >args; env >env; cat >prompt` + succeed)
	r.request.Model, r.request.Effort, r.request.Fallback = "opus", "high", "sonnet"
	r.request.MaxCost, r.request.MaxRequests, r.request.Prompt = 2.5, 300, " /clear the cache"
	r.request.MCP = map[string]agent.MCPServer{"my.db": {Command: "db", Env: map[string]string{"DB_TOKEN": "dummy"}}}
	r.passes()
	args, env := strings.ReplaceAll(r.read(r.worktree+"/args"), "\n", " "), r.read(r.worktree+"/env")
	for _, want := range []string{"--model opus", "--effort high", "--fallback-model sonnet", "--max-budget-usd 2.5", "--max-turns 300",
		"--json-schema " + schema, "--setting-sources  --strict-mcp-config", "--allowedTools mcp__my_db"} {
		if !strings.Contains(args, want) {
			t.Errorf("no %q in %s", want, args)
		}
	}
	if strings.Contains(args+env, "dummy") || strings.Contains(env, "AITEAM_STORY") || !strings.Contains(env, "AITEAM_ROLE=dev1") || !strings.Contains(env, "AITEAM_DUTY=build") {
		t.Errorf("arguments %s\nenvironment %s", args, env)
	}
	if prompt := r.read(r.worktree + "/prompt"); prompt != "Your task:\n\n /clear the cache" {
		t.Errorf("prompt %q", prompt)
	}
}

func TestExactlyOneCredentialPasses(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		environ []string
		secrets map[string]string
		want    []string
		billed  bool
	}{
		"a key in the shell is not used": {environ: []string{"ANTHROPIC_API_KEY=dummy-shell", "CLAUDE_CODE_OAUTH_TOKEN=dummy-token"},
			want: []string{"CLAUDE_CODE_OAUTH_TOKEN=dummy-token"}},
		"the home wins": {environ: []string{"CLAUDE_CODE_OAUTH_TOKEN=dummy-shell", "ANTHROPIC_BASE_URL=dummy-shell"},
			secrets: map[string]string{"CLAUDE_CODE_OAUTH_TOKEN": "dummy-home", "ANTHROPIC_BASE_URL": "dummy-url", "GITLAB_TOKEN": "dummy-forge"},
			want:    []string{"ANTHROPIC_BASE_URL=dummy-url", "CLAUDE_CODE_OAUTH_TOKEN=dummy-home"}},
		"a key in the home is billed": {secrets: map[string]string{"ANTHROPIC_API_KEY": "dummy-key", "CLAUDE_CODE_OAUTH_TOKEN": "dummy-token"},
			want: []string{"ANTHROPIC_API_KEY=dummy-key"}, billed: true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t).standIn(`{ env; grep -r "" "$HOME"; } | grep dummy | sort >seen` + succeed)
			r.write(r.user+"/.claude/"+loginFile, stored("dummy-stored", 1))
			r.backend.Environ, r.backend.Secrets = append(r.backend.Environ, c.environ...), c.secrets
			billed := r.passes().Usage.Billed
			if seen := strings.Fields(r.read(r.worktree + "/seen")); !slices.Equal(seen, c.want) || billed != c.billed {
				t.Errorf("the agent saw %q; billed: %t", seen, billed)
			}
		})
	}
}

func TestAMissingCLIIsNamed(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.backend.Environ = []string{"PATH=" + r.user}
	if detail := r.fails(agent.Misconfigured).Failure.Detail; !strings.Contains(detail, "npm install") {
		t.Error(detail)
	}
}

func TestAPromptPastTheLimitIsRefused(t *testing.T) {
	t.Parallel()
	r := newRig(t).standIn(succeed)
	r.request.Prompt = strings.Repeat("x", maxPromptBytes+1)
	r.fails(agent.TooLong)
}

func TestAResultIsUsedThoughTheCLINeverExits(t *testing.T) {
	t.Parallel()
	r := newRig(t).standIn(succeed + "exec sleep 600")
	r.request.Timeout = 0
	r.passes()
}

func TestSilenceEndsATurn(t *testing.T) {
	t.Parallel()
	r := newRig(t).standIn("exec sleep 600")
	r.request.SilenceTimeout = 50 * time.Millisecond
	r.fails(agent.Silent)
}

func TestARunningShellCommandIsNotSilence(t *testing.T) {
	t.Parallel()
	turn := transcriptOf(t, `{"type":"assistant","message":{"content":[{"type":"tool_use","id":"a","name":"Bash","input":{"timeout":90000}}]}}`)
	if quiet := turn.expectedQuiet(); quiet != 90*time.Second {
		t.Errorf("during the call: %s", quiet)
	}
	turn.read([]byte(`{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"a","content":"done"}]}}`))
	if quiet := turn.expectedQuiet(); quiet != 0 {
		t.Errorf("after the call: %s", quiet)
	}
}

func TestATimeoutEndsATalkativeTurn(t *testing.T) {
	t.Parallel()
	r := newRig(t).standIn(`while :; do echo '{"type":"system"}'; done`)
	r.request.Timeout = 50 * time.Millisecond
	r.fails(agent.TimedOut)
}

func TestAnInterruptedTurnStillCounts(t *testing.T) {
	t.Parallel()
	r := newRig(t).standIn(`cat <<'END'
{"type":"assistant","message":{"id":"1","content":[{"type":"text","text":"hm"}],"usage":{"input_tokens":10,"output_tokens":1}}}
{"type":"assistant","message":{"id":"1","content":[],"usage":{"input_tokens":10,"output_tokens":2}}}
{"type":"assistant","message":{"id":"2","model":"m","content":[{"type":"tool_use","name":"Bash","input":{"command":"go\ntest"}}],"usage":{"input_tokens":5,"cache_read_input_tokens":7}}}
END
exec sleep 600`)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var activity string
	r.request.OnProgress = func(line string, _ agent.Usage) { activity = line; cancel() }
	want := agent.Result{Failure: agent.Fail(agent.Interrupted, "context canceled"), Model: "m", Usage: agent.Usage{InputTokens: 15, OutputTokens: 2, CacheReadTokens: 7}}
	if diff := cmp.Diff(want, r.backend.Run(ctx, r.session(), r.request)); diff != "" || activity != "Bash go test" {
		t.Errorf("activity %q\n%s", activity, diff)
	}
}

func TestLongLinesAndNoiseAreSurvived(t *testing.T) {
	t.Parallel()
	r := newRig(t).standIn(`echo not JSON; head -c 70000000 /dev/zero; echo
		printf '{"type":"result","result":"'; head -c 2000000 /dev/zero | tr '\0' x; printf '","structured_output":` + passed + `}'`)
	r.passes()
}

func TestAccount(t *testing.T) {
	t.Parallel()
	r := newRig(t).standIn(`[ "$1" = --version ] && exec echo "2.1.0 (Claude Code)"
		[ -n "$ANTHROPIC_API_KEY" ] && exec echo '{"loggedIn":true,"authMethod":"api_key"}'
		echo '{"loggedIn":false,"authMethod":"none"}'; exit 1`)
	for key, want := range map[string]agent.Account{
		"":      {Version: "2.1.0", Method: "nobody: not logged in"},
		"dummy": {Version: "2.1.0", LoggedIn: true, Method: "an API key, billed by the token", Billed: true},
	} {
		r.backend.Secrets["ANTHROPIC_API_KEY"] = key
		if got, err := r.backend.Account(t.Context(), r.session()); got != want || err != nil {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}
