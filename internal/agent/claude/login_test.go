package claude

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"aiteam/internal/agent"
	"aiteam/internal/agent/agenttest"
	"aiteam/internal/agent/login"
	"aiteam/internal/durable"
	"aiteam/internal/sandbox"
)

const loginFile = string(login.Claude)

func stored(token string, days int) string {
	expires := time.Date(2100, 1, days, 0, 0, 0, 0, time.UTC).UnixMilli()
	return fmt.Sprintf(`{"claudeAiOauth":{"accessToken":%q,"refreshToken":"%[1]s-refresh","expiresAt":%d,"scopes":["user:inference"],"subscriptionType":"max"}}`, token, expires)
}

func withServerToken(file string) string {
	return strings.TrimSuffix(file, "}") + `,"mcpOAuth":{"server":"dummy-mcp"}}`
}

// loggedIn stores a login, and returns its path. The stand-in finds its own copy in $f.
func (r *rig) loggedIn(script string) string {
	if runtime.GOOS == "darwin" {
		r.Skip("the login is in the keychain")
	}
	r.standIn(`f="$CLAUDE_CONFIG_DIR/.credentials.json"; cat "$f" >seen; ` + script + succeed)
	return r.Write(r.User+"/.claude/"+loginFile, withServerToken(stored("old", 2)))
}

func TestTheStoredLoginSurvivesWhatHappensToItsCopy(t *testing.T) {
	t.Parallel()
	old, renewed := stored("old", 2), stored("new", 3)
	for name, c := range map[string]struct{ script, want string }{
		"untouched":           {"", old},
		"refreshed in place":  {"echo '" + renewed + `' >"$f"`, renewed},
		"refreshed by rename": {"echo '" + renewed + `' >"$f.new"; mv "$f.new" "$f"`, renewed},
		"scribbled over":      {`echo nonsense >"$f"`, old},
		"emptied":             {`echo '{"claudeAiOauth":{"accessToken":""}}' >"$f"`, old},
		"older":               {"echo '" + stored("older", 1) + `' >"$f"`, old},
		"deleted":             {`rm -r "$CLAUDE_CONFIG_DIR"`, old},
		"a pipe":              {`rm "$f"; mkfifo "$f"`, old},
		"a link to outside":   {"echo '" + renewed + `' >other; ln -sf "$PWD/other" "$f"`, old},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			original := r.loggedIn(c.script)
			r.Passes()
			if seen, got := r.Read(r.Worktree+"/seen"), r.Read(original); seen != old || got != withServerToken(c.want) {
				t.Errorf("the CLI had %s\nthe user has %s", seen, got)
			}
			if c.want != old && r.Read(original+login.BackupSuffix) != old {
				t.Error("the old login was not set aside")
			}
			if copies, _ := filepath.Glob(r.Home + "/.aiteam/scratch/*/home/*/" + loginFile); len(copies) > 0 {
				t.Errorf("a check could still read %q", copies)
			}
		})
	}
}

const toolCall = `echo '{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Read"}]}}'; `

func TestTheUsersOwnRefreshReachesARunningTurn(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	original := r.loggedIn(toolCall + `until grep -q theirs "$f"; do sleep 0.02; done`)
	r.Request.OnProgress = func(string, agent.Usage) { r.Write(original, stored("theirs", 3)) }
	r.Passes()
	if got := r.Read(original); got != stored("theirs", 3) {
		t.Errorf("the user has %s", got)
	}
}

func TestARefreshDoesNotUndoALogout(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	original := r.loggedIn(toolCall + "until [ -e go ]; do sleep 0.02; done; echo '" + stored("new", 3) + `' >"$f"`)
	r.Request.OnProgress = func(string, agent.Usage) {
		r.Must(os.Remove(original))
		r.Write(r.Worktree+"/go", "")
	}
	r.Passes()
	if _, err := os.Stat(original); err == nil {
		t.Error("the login is back")
	}
}

func init() {
	// This aiteam stands still just before it would save a refreshed login.
	roles["aiteam"] = func(args []string) {
		durable.Fault = func(path string, _ bool) error {
			if strings.Contains(path, loginFile) {
				fmt.Println("saving")
				time.Sleep(time.Hour)
			}
			return nil
		}
		r := withBackend(&agenttest.Rig{Home: args[0], Environ: args[2:]})
		session, err := r.Sandbox().Open(sandbox.Place{Dir: args[1], Writable: true})
		if err != nil {
			panic(err)
		}
		r.backend.Run(context.Background(), session, agent.Request{})
	}
}

// Not parallel: a fork elsewhere in this process would hold the dead session's lock for a moment.
func TestARefreshSurvivesAKillOfAiteam(t *testing.T) {
	r := newRig(t)
	original := r.loggedIn("echo '" + stored("new", 3) + `' >"$f"`)
	aiteam := exec.Command(os.Args[0], append([]string{"aiteam", r.Home, r.Worktree}, r.backend.Environ...)...)
	stdout, err := aiteam.StdoutPipe()
	r.Must(err)
	r.Must(aiteam.Start())
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	r.Must(aiteam.Process.Kill())
	if err := aiteam.Wait(); line != "saving\n" || r.Read(original) != withServerToken(stored("old", 2)) {
		t.Fatalf("aiteam printed %q and ended with %v", line, err)
	}

	r.Must(r.Sandbox().Sweep())
	r.Passes()
	if seen, got := r.Read(r.Worktree+"/seen"), r.Read(original); seen != stored("new", 3) || got != withServerToken(seen) {
		t.Errorf("the next turn had %s\nthe user has %s", seen, got)
	}
}
