package claude

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"aiteam/internal/agent"
	"aiteam/internal/agent/login"
	"aiteam/internal/agent/process"
	"aiteam/internal/procenv"
	"aiteam/internal/sandbox"
)

// The CLI's own limit for a shell command, two minutes, is too short for a first build.
const (
	defaultShellTimeout = 10 * time.Minute
	maxShellTimeout     = 30 * time.Minute
)

// Four retries ride out a blip of some seconds. A longer outage is for the cycle to wait out.
const defaultRetries = "4"

// cli is the program, set up for one session.
type cli struct {
	process.Program
	config *login.Dir
	billed bool
}

func (b *Backend) prepare(session *sandbox.Session) (*cli, error) {
	path, err := b.Find()
	if err != nil {
		return nil, err
	}
	c := &cli{Program: process.Program{Session: session, Name: "claude", Path: path, Env: b.environment(session)}}
	if c.config, err = login.NewDir(session, ".claude-"); err != nil {
		return nil, err
	}
	if err := c.signIn(b); err != nil {
		c.config.Close()
		return nil, err
	}
	return c, nil
}

func (b *Backend) setting(key string) string {
	return cmp.Or(b.Secrets[key], procenv.Get(b.Environ, key))
}

func (b *Backend) environment(session *sandbox.Session) []string {
	env := []string{
		// Otherwise "@path" in a story attaches that file.
		"CLAUDE_CODE_DISABLE_ATTACHMENTS=1",
		"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1",
		"CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS=1",
		"CLAUDE_CODE_DISABLE_AUTO_MEMORY=1",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"CLAUDE_CODE_TMPDIR=" + session.TempDir(),
		"CLAUDE_CODE_MAX_RETRIES=" + cmp.Or(procenv.Get(b.Environ, "CLAUDE_CODE_MAX_RETRIES"), defaultRetries),
		fmt.Sprint("BASH_DEFAULT_TIMEOUT_MS=", defaultShellTimeout.Milliseconds()),
		fmt.Sprint("BASH_MAX_TIMEOUT_MS=", maxShellTimeout.Milliseconds()),
	}
	if url := b.setting("ANTHROPIC_BASE_URL"); url != "" {
		env = append(env, "ANTHROPIC_BASE_URL="+url)
	}
	return append(env, process.Proxies(b.Environ)...)
}

// signIn gives the CLI exactly one credential.
func (c *cli) signIn(b *Backend) (err error) {
	home, userConfigDir := procenv.Get(b.Environ, "HOME"), procenv.Get(b.Environ, "CLAUDE_CONFIG_DIR")
	switch key, token := b.Secrets["ANTHROPIC_API_KEY"], b.setting("CLAUDE_CODE_OAUTH_TOKEN"); {
	case key != "":
		c.Env, c.billed = append(c.Env, "ANTHROPIC_API_KEY="+key), true
	case token != "":
		c.Env = append(c.Env, "CLAUDE_CODE_OAUTH_TOKEN="+token)
	case runtime.GOOS == "darwin":
		// The login is in the keychain, which is found through HOME, under a name that depends on
		// the config directory. Nothing is confined there, so the CLI can have the user's own.
		c.Env = append(c.Env, "HOME="+home)
		if userConfigDir != "" {
			c.Env = append(c.Env, "CLAUDE_CONFIG_DIR="+userConfigDir)
		}
		return nil
	case home != "" || userConfigDir != "":
		_, err = c.config.Borrow(cmp.Or(userConfigDir, filepath.Join(home, ".claude")), login.Claude)
	}
	c.Env = append(c.Env, "CLAUDE_CONFIG_DIR="+c.config.Path)
	return err
}

func (c *cli) arguments(request agent.Request) ([]string, error) {
	offered, allowed := tools(request)
	args := []string{
		"--print", "--output-format", "stream-json", "--verbose",
		// Partial messages show that a long answer is still coming, and carry its token count.
		"--include-partial-messages",
		// Without setting sources, the worktree's settings, hooks and .mcp.json do nothing.
		"--setting-sources", "", "--strict-mcp-config", "--no-session-persistence",
		"--permission-mode", "dontAsk", "--tools", strings.Join(offered, ","),
	}
	option := func(flag, value string) {
		if value != "" {
			args = append(args, flag, value)
		}
	}
	option("--allowedTools", strings.Join(allowed, ","))
	option("--system-prompt", request.System)
	option("--json-schema", string(request.Schema))
	option("--add-dir", request.ContextDir)
	option("--model", request.Model)
	option("--effort", request.Effort)
	if request.Fallback != request.Model {
		option("--fallback-model", request.Fallback)
	}
	if request.MaxRequests > 0 {
		option("--max-turns", strconv.Itoa(request.MaxRequests))
	}
	if request.MaxCost > 0 {
		option("--max-budget-usd", strconv.FormatFloat(request.MaxCost, 'f', -1, 64))
	}
	if len(request.MCP) == 0 {
		return append(args, "--safe-mode"), nil
	}
	// Safe mode would drop the servers. They go in a file, since anyone can read a command line.
	file := filepath.Join(c.config.Path, "servers.json")
	return append(args, "--mcp-config", file), writeServers(file, request.MCP)
}

// tools returns the tools to offer the model, and the rules that let it use them unasked.
// Reading the worktree needs no rule.
func tools(request agent.Request) (offered, allowed []string) {
	wanted := request.Tools
	if wanted.Read || wanted.Edit {
		offered = append(offered, "Read")
	}
	// A shell can search too, and these two add 4 KB to every request.
	if wanted.Read && !wanted.Shell {
		offered = append(offered, "Glob", "Grep")
	}
	if wanted.Edit {
		offered, allowed = append(offered, "Edit", "Write"), append(allowed, "Edit(./**)")
	}
	if wanted.Shell {
		offered, allowed = append(offered, "Bash"), append(allowed, "Bash")
	}
	for _, name := range slices.Sorted(maps.Keys(request.MCP)) {
		allowed = append(allowed, "mcp__"+strings.Map(inToolName, name))
	}
	return offered, allowed
}

// inToolName spells a server's name as the CLI does in the names of its tools.
func inToolName(r rune) rune {
	if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
		return r
	}
	return '_'
}

func writeServers(file string, servers map[string]agent.MCPServer) error {
	type server struct {
		Type string `json:"type"`
		agent.MCPServer
	}
	config := map[string]server{}
	for name, s := range servers {
		config[name] = server{"stdio", s}
		if s.URL != "" {
			config[name] = server{"http", s}
		}
	}
	data, err := json.Marshal(map[string]map[string]server{"mcpServers": config})
	return errors.Join(err, os.WriteFile(file, data, 0o600))
}
