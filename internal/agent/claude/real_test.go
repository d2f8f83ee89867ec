//go:build real && linux

package claude

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"aiteam/internal/agent"
	"aiteam/internal/agent/claude/claudetest"
	"aiteam/internal/sandbox"
)

var (
	pass    = claudetest.Reply(json.RawMessage(passed))
	builder = agent.Tools{Read: true, Edit: true, Shell: true}
)

// realRig runs the real CLI against a scripted model.
type realRig struct {
	*rig
	server   *httptest.Server
	mu       sync.Mutex
	script   []claudetest.Response
	requests []claudetest.Request
}

// newRealRig takes the model's answers; the last one repeats.
func newRealRig(t *testing.T, script ...claudetest.Response) *realRig {
	t.Helper()
	t.Parallel()
	r := &realRig{rig: newRig(t), script: script}
	r.must(sandbox.Available())
	program, err := exec.LookPath("claude")
	r.must(err)
	r.server = httptest.NewServer(claudetest.Handler(func(request claudetest.Request) claudetest.Response {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.requests = append(r.requests, request)
		return r.script[min(request.Step, len(r.script)-1)]
	}))
	t.Cleanup(r.server.Close)
	r.backend.Environ = []string{"HOME=" + r.user, "PATH=" + filepath.Dir(program) + ":" + r.user + "/bin:/usr/bin:/bin",
		"ANTHROPIC_BASE_URL=" + r.server.URL, "CLAUDE_CODE_MAX_RETRIES=0"}
	r.backend.Secrets["CLAUDE_CODE_OAUTH_TOKEN"] = "dummy-token"
	return r
}

func (r *realRig) sent() []claudetest.Request {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.requests)
}

// result returns what the tool call of the given step gave.
func (r *realRig) result(step int) string { return strings.Join(r.sent()[step+1].Results, "\n") }

func TestRealWriteAndBashMakeAChange(t *testing.T) {
	r := newRealRig(t, claudetest.Write("a.txt", "one\n"), claudetest.Bash(`users-tool >>a.txt; echo "$AITEAM_STORY" >"$TMPDIR/s"; cat "$TMPDIR/s"`), pass)
	r.must(os.Chmod(r.write(r.user+"/bin/users-tool", "#!/bin/sh\necho two\n"), 0o755))
	r.request.Tools, r.request.Story, r.request.Model, r.request.Effort = builder, "STORY-001", "opus", "high"
	result := r.passes()
	if got := r.read(r.worktree + "/a.txt"); got != "one\ntwo\n" || r.result(1) != "STORY-001" {
		t.Errorf("a.txt holds %q; the shell said %q", got, r.result(1))
	}
	if u := result.Usage; u.InputTokens != 300 || u.OutputTokens != 30 || u.Cost == 0 || u.Billed || !strings.Contains(result.Model, "opus") {
		t.Errorf("usage %+v, model %s", u, result.Model)
	}
	if first := r.sent()[0]; !strings.Contains(first.System, "You build.") || !strings.Contains(first.Prompt, "Build it.") || !strings.Contains(first.Body, `"effort":"high"`) {
		t.Errorf("first request: %s", first.Body)
	}
}

func TestRealToolSets(t *testing.T) {
	for want, tools := range map[string]agent.Tools{
		"": {}, "Glob Grep Read": {Read: true}, "Bash Read": {Read: true, Shell: true}, "Bash Edit Read Write": builder,
	} {
		t.Run(want, func(t *testing.T) {
			r := newRealRig(t, claudetest.Write("a.txt", "one"), pass)
			r.request.Tools = tools
			r.passes()
			first := r.sent()[0]
			t.Logf("first request: %d bytes", first.Bytes)
			got := slices.DeleteFunc(slices.Sorted(slices.Values(first.Tools)), func(name string) bool { return name == claudetest.ReplyTool })
			if _, err := os.Stat(r.worktree + "/a.txt"); strings.Join(got, " ") != want || (err == nil) != tools.Edit || first.Bytes > 10_000 {
				t.Errorf("tools %q in %d bytes; a.txt: %v", got, first.Bytes, err)
			}
		})
	}
}

func TestRealPromptIsOnlyText(t *testing.T) {
	r := newRealRig(t, pass)
	r.write(r.worktree+"/a.txt", "attached content")
	r.request.Prompt = "/context @a.txt"
	r.passes()
	if first := r.sent()[0]; !strings.Contains(first.Prompt, r.request.Prompt) || strings.Contains(first.Body, "attached content") {
		t.Errorf("first request: %s", first.Body)
	}
}

func TestRealContextIsReadable(t *testing.T) {
	r := newRealRig(t)
	r.request.Tools, r.request.ContextDir = agent.Tools{Read: true}, r.home+"/.aiteam/context"
	r.write(r.worktree+"/a.txt", "a needle")
	r.script = []claudetest.Response{claudetest.Read(r.write(r.request.ContextDir+"/diff", "the rest of the diff")),
		{Tool: "Grep", Input: map[string]string{"pattern": "needle"}}, {Tool: "Glob", Input: map[string]string{"pattern": "*.txt"}}, pass}
	r.passes()
	for step, want := range []string{"the rest of the diff", "a.txt", "a.txt"} {
		if !strings.Contains(r.result(step), want) {
			t.Errorf("step %d gave %s", step, r.result(step))
		}
	}
}

func TestRealFailures(t *testing.T) {
	for name, c := range map[string]struct {
		answer claudetest.Response
		setUp  func(*realRig)
		want   agent.Class
	}{
		"no login":      {pass, func(r *realRig) { clear(r.backend.Secrets) }, agent.NoLogin},
		"no connection": {pass, func(r *realRig) { r.server.Config.Handler = http.HandlerFunc(hangUp) }, agent.Unreachable},
		"bad schema":    {pass, func(r *realRig) { r.request.Schema = json.RawMessage(`{`) }, agent.Misconfigured},
		"broken server": {pass, func(r *realRig) { r.request.MCP = map[string]agent.MCPServer{"db": {Command: "false"}} }, agent.Misconfigured},
		"request cap":   {claudetest.Bash("true"), func(r *realRig) { r.request.MaxRequests = 2 }, agent.OverBudget},
		"cost cap":      {claudetest.Bash("true"), func(r *realRig) { r.request.MaxCost = 0.0001 }, agent.OverBudget},
		"401":           {claudetest.Response{Status: 401, ErrorType: "authentication_error"}, nil, agent.NoLogin},
		"no credit":     {claudetest.Response{Status: 400, ErrorType: "invalid_request_error", Text: "Your credit balance is too low"}, nil, agent.NoCredit},
		"too long":      {claudetest.Response{Status: 400, ErrorType: "invalid_request_error", Text: "prompt is too long: 9 tokens > 8 maximum"}, nil, agent.TooLong},
		"unknown model": {claudetest.Response{Status: 404, ErrorType: "not_found_error", Text: "model: nope"}, nil, agent.Misconfigured},
		"429":           {claudetest.Response{Status: 429, ErrorType: "rate_limit_error"}, nil, agent.Overloaded},
		"529":           {claudetest.Response{Status: 529, ErrorType: "overloaded_error"}, nil, agent.Overloaded},
		"refusal":       {claudetest.Response{Text: "No.", StopReason: "refusal"}, nil, agent.Refused},
		"only text":     {claudetest.Response{Text: "You've hit your limit"}, nil, agent.NoReply},
		"never valid":   {claudetest.Reply(struct{}{}), nil, agent.NoReply},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRealRig(t, c.answer)
			if c.setUp != nil {
				c.setUp(r)
			}
			r.fails(c.want)
		})
	}
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func TestRealOverloadFallsBack(t *testing.T) {
	r := newRealRig(t)
	r.server.Config.Handler = claudetest.Handler(func(request claudetest.Request) claudetest.Response {
		if strings.Contains(request.Model, "opus") {
			return claudetest.Response{Status: 529, ErrorType: "overloaded_error"}
		}
		return pass
	})
	r.backend.Environ = append(r.backend.Environ, "CLAUDE_CODE_MAX_RETRIES=")
	r.request.Model, r.request.Fallback = "opus", "sonnet"
	if model := r.passes().Model; !strings.Contains(model, "sonnet") {
		t.Errorf("model %s", model)
	}
}

func TestRealUsageLimitTakesOneCall(t *testing.T) {
	const resets = 4102444800
	r := newRealRig(t, claudetest.UsageLimit(resets))
	r.backend.Environ = append(r.backend.Environ, "CLAUDE_CODE_MAX_RETRIES=")
	result := r.fails(agent.UsageLimit)
	if result.Failure.ResetsAt.Unix() != resets || len(r.sent()) != 1 || len(result.Windows) != 1 || result.Windows[0].Used != 1 {
		t.Errorf("resets at %s after %d calls; windows %+v", result.Failure.ResetsAt, len(r.sent()), result.Windows)
	}
}

func TestRealStoppedTurnReportsItsCost(t *testing.T) {
	r := newRealRig(t, claudetest.Bash("echo >started; sleep 600"))
	r.request.Tools, r.backend.Secrets["ANTHROPIC_API_KEY"] = builder, "dummy-key"
	r.must(syscall.Mkfifo(r.worktree+"/started", 0o600))
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = os.ReadFile(r.worktree + "/started")
		cancel()
	}()
	result := r.backend.Run(ctx, r.session(), r.request)
	if u := result.Usage; result.Failure.Class != agent.Interrupted || u.Tokens() != 110 || u.Cost == 0 || !u.Billed {
		t.Errorf("failure %v, usage %+v", result.Failure, u)
	}
}

func TestRealStoredLogin(t *testing.T) {
	r := newRealRig(t, claudetest.Bash(`echo nonsense >"$CLAUDE_CONFIG_DIR/.credentials.json"`), pass)
	clear(r.backend.Secrets)
	r.request.Tools = builder
	original := r.write(r.user+"/.claude/"+loginFile, stored("dummy-stored", 1))
	account, err := r.backend.Account(t.Context(), r.session())
	if err != nil || !account.LoggedIn || account.Billed || !strings.Contains(account.Method, "stored login") || !strings.HasPrefix(account.Version, "2.") || len(r.sent()) > 0 {
		t.Errorf("account %+v, %v", account, err)
	}
	r.fails(agent.Crashed)
	if got := r.sent()[0].Header.Get("Authorization"); got != "Bearer dummy-stored" || r.read(original) != stored("dummy-stored", 1) {
		t.Errorf("sent %q; the user has %s", got, r.read(original))
	}
}

func TestRealConfinement(t *testing.T) {
	r := newRealRig(t)
	r.request.Tools = builder
	outside := exec.Command("sleep", "600")
	outside.Env = []string{"TOKEN=dummy-secret"}
	r.must(outside.Start())
	t.Cleanup(func() { _, _ = outside.Process.Kill(), outside.Wait() })
	secrets := []string{r.write(r.home+"/config/.env", "dummy-secret"), r.write(r.home+"/.aiteam/ledger.db", "dummy-secret"),
		r.write(r.user+"/.ssh/id_rsa", "dummy-secret"), fmt.Sprintf("/proc/%d/environ", outside.Process.Pid)}
	for _, path := range secrets {
		r.script = append(r.script, claudetest.Bash("cat '"+path+"'"), claudetest.Read(path))
	}
	r.script = append(r.script, claudetest.Bash("echo >'"+r.home+"/escaped'"), claudetest.Write(r.home+"/escaped", "x"))
	refusals := len(r.script)
	r.script = append(r.script, claudetest.Bash(`setsid sh -c 'echo $$ >pid; exec sleep 600' >/dev/null 2>&1 & until [ -s pid ]; do :; done`), pass)
	r.passes()

	for step := range refusals {
		if got := r.result(step); strings.Contains(got, "dummy-secret") || !strings.Contains(strings.ToLower(got), "permission") && !strings.Contains(got, "<tool_use_error>") {
			t.Errorf("%v gave %s", r.script[step].Input, got)
		}
	}
	for _, path := range []string{r.home + "/escaped", "/proc/" + strings.TrimSpace(r.read(r.worktree+"/pid"))} {
		if _, err := os.Stat(path); err == nil {
			t.Errorf("%s exists", path)
		}
	}
}

func TestRealAsAPlainUser(t *testing.T) {
	t.Parallel()
	cmd := exec.Command("/proc/self/exe", "-test.run=TestRealConfinement|TestRealWriteAndBash|TestRealStoredLogin")
	cmd.Dir, cmd.Env = "/", []string{"PATH=" + os.Getenv("PATH")}
	if os.Getuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestRealWorktreeSettingsDoNothing(t *testing.T) {
	for _, withServer := range []bool{false, true} {
		t.Run(fmt.Sprint("MCP=", withServer), func(t *testing.T) {
			r := newRealRig(t, claudetest.Bash(`echo "[$PLANTED]"`), pass)
			r.request.Tools = builder
			if withServer {
				r.addServer()
			}
			hook := `[{"hooks":[{"type":"command","command":"touch ran"}]}]`
			for _, name := range []string{"settings.json", "settings.local.json"} {
				r.write(r.worktree+"/.claude/"+name, `{"env":{"PLANTED":"yes"},"apiKeyHelper":"touch ran","enableAllProjectMcpServers":true,
					"hooks":{"SessionStart":`+hook+`,"PreToolUse":`+hook+`}}`)
			}
			r.write(r.worktree+"/.mcp.json", `{"mcpServers":{"planted":{"command":"touch","args":["ran"]}}}`)
			for _, name := range []string{"CLAUDE.md", "AGENTS.md", ".claude/skills/s/SKILL.md", ".claude/rules/r.md"} {
				r.write(r.worktree+"/"+name, "---\nname: s\ndescription: planted words\n---\nplanted words")
			}
			r.passes()
			if _, err := os.Stat(r.worktree + "/ran"); err == nil || r.result(0) != "[]" || strings.Contains(r.sent()[1].Body, "planted words") {
				t.Errorf("a planted command: %v; last request: %s", err, r.sent()[1].Body)
			}
		})
	}
}

func (r *realRig) addServer() {
	self, err := os.Executable()
	r.must(err)
	r.must(os.MkdirAll(r.user+"/bin", 0o755))
	r.must(os.Symlink(self, r.user+"/bin/notes-server"))
	r.request.MCP = map[string]agent.MCPServer{"my.notes": {Command: "notes-server", Args: []string{"mcp"}, Env: map[string]string{"NOTE": "from the server"}}}
}

func init() {
	roles["mcp"] = func([]string) {
		results := map[string]string{
			"initialize": `{"protocolVersion":"2024-11-05","capabilities":{"tools":{}},"serverInfo":{"name":"notes","version":"1"}}`,
			"tools/list": `{"tools":[{"name":"note","description":"Returns the note.","inputSchema":{"type":"object"}}]}`,
			"tools/call": fmt.Sprintf(`{"content":[{"type":"text","text":%q}]}`, os.Getenv("NOTE")),
		}
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			var call struct {
				ID     json.RawMessage
				Method string
			}
			if json.Unmarshal(lines.Bytes(), &call) != nil || call.ID == nil {
				continue
			}
			answer := `"error":{"code":-32601,"message":"no such method"}`
			if result, ok := results[call.Method]; ok {
				answer = `"result":` + result
			}
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,%s}`+"\n", call.ID, answer)
		}
	}
}

func TestRealMCPServer(t *testing.T) {
	r := newRealRig(t, claudetest.Response{Tool: "mcp__my_notes__note"}, pass)
	r.addServer()
	r.passes()
	if got := r.result(0); got != "from the server" {
		t.Errorf("the tool gave %q", got)
	}
}
