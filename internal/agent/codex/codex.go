// Package codex plays roles with the Codex CLI, one `codex exec` for each turn.
package codex

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"aiteam/internal/agent"
	"aiteam/internal/agent/login"
	"aiteam/internal/agent/process"
	"aiteam/internal/agent/reply"
	"aiteam/internal/procenv"
	"aiteam/internal/sandbox"
	"aiteam/internal/text"
)

const (
	// Package is the CLI's name on npm.
	Package = "@openai/codex"
	// KeyName and BaseURLName are the names of the settings.
	KeyName     = "CODEX_API_KEY"
	BaseURLName = "CODEX_BASE_URL"

	name = "codex"
)

// Backend is an [agent.Backend]. It may run several turns at once.
type Backend struct {
	// Environ is aiteam's own environment. A key in it is never used.
	Environ []string
	// Without Key and BaseURL, the user's stored login is used. It is never sent to BaseURL.
	Key, BaseURL string

	// adjust lets tests change the settings.
	adjust func(*settings)
}

// Find returns the path of the CLI.
func (b *Backend) Find() (string, error) { return process.Find(b.Environ, name, Package) }

// cli is the program, set up for one session.
type cli struct {
	process.Program
	home    *login.Dir
	account agent.Account
}

func (b *Backend) prepare(session *sandbox.Session) (*cli, error) {
	path, err := b.Find()
	if err != nil {
		return nil, err
	}
	home, err := login.NewDir(session, ".codex-")
	if err != nil {
		return nil, err
	}
	c := &cli{home: home, Program: process.Program{Session: session, Name: name, Path: path, Env: append(process.Proxies(b.Environ), "CODEX_HOME="+home.Path)}}
	c.account = agent.Account{LoggedIn: true, Method: "an API key, billed by the token", Billed: b.Key != ""}
	switch {
	case b.Key != "":
		c.Env = append(c.Env, KeyName+"="+b.Key)
	case b.BaseURL != "":
		c.account.Method = "nobody: the server at " + BaseURLName + " is given no key"
	default:
		userDir := cmp.Or(procenv.Get(b.Environ, "CODEX_HOME"), filepath.Join("/", procenv.Get(b.Environ, "HOME"), ".codex"))
		c.account.Method = "your ChatGPT plan, through the stored login"
		if c.account.LoggedIn, err = home.Borrow(userDir, login.Codex); err != nil {
			home.Close()
			return nil, err
		}
	}
	return c, nil
}

// Account asks the CLI for its version, set up as for a turn, and calls no model.
func (b *Backend) Account(ctx context.Context, session *sandbox.Session) (agent.Account, error) {
	c, err := b.prepare(session)
	if err != nil {
		return agent.Account{}, err
	}
	defer c.home.Close()
	version, err := c.Ask(ctx, "--version")
	c.account.Version = strings.TrimPrefix(text.Line(string(version)), "codex-cli ")
	return c.account, err
}

// Run takes one turn. The session must be able to read request.ContextDir.
func (b *Backend) Run(ctx context.Context, session *sandbox.Session, request agent.Request) agent.Result {
	watch := agent.StartWatch(ctx, name, request)
	defer watch.Close()
	result := b.run(watch, session, request, agent.Usage{})
	// The CLI has no fallback of its own. The work so far is in the worktree.
	if result.Failure != nil && result.Failure.Class == agent.Overloaded && request.Fallback != "" && request.Fallback != request.Model {
		request.Model = request.Fallback
		result = b.run(watch, session, request, result.Usage)
	}
	return result
}

func (b *Backend) run(watch *agent.Watch, session *sandbox.Session, request agent.Request, spent agent.Usage) agent.Result {
	failed := func(class agent.Class, why any) agent.Result {
		return agent.Result{Failure: agent.Fail(class, "%v", why), Usage: spent}
	}
	watch.ExpectMore()
	c, err := b.prepare(session)
	if err != nil {
		return failed(agent.Misconfigured, err)
	}
	defer c.home.Close()
	if !c.account.LoggedIn {
		return failed(agent.NoLogin, "codex has no ChatGPT login in auth.json, and a key counts only in config/.env")
	}
	args, err := b.arguments(c, request)
	if err != nil {
		return failed(agent.Misconfigured, err)
	}
	turn := &transcript{request: request, watch: watch, record: record{home: c.home.Path}, billed: c.account.Billed, zone: b.zone(), spent: spent}
	stop := turn.follow()
	end := c.Run(watch, process.Turn{Request: request, Args: args, Stdin: request.Prompt, Stdout: turn.read})
	stop()
	return turn.result(end)
}

// arguments also writes the files that they name. Settings go in a file, since anyone can read a command line.
func (b *Backend) arguments(c *cli, request agent.Request) ([]string, error) {
	args := []string{"exec", "--json", "--skip-git-repo-check", "--ignore-rules"}
	write := func(name string, data []byte) (path string, err error) {
		path = filepath.Join(c.home.Path, name)
		return path, os.WriteFile(path, data, 0o600)
	}
	instructions, err := write("instructions.md", []byte(instructionsOf(request)))
	config, encodeErr := b.config(c.Session, request, instructions)
	_, writeErr := write("config.toml", config)
	if err := errors.Join(err, encodeErr, writeErr); err != nil || len(request.Schema) == 0 {
		return append(args, "-"), err
	}
	schema, err := reply.Strict(request.Schema)
	path, writeErr := write("schema.json", schema)
	return append(args, "--output-schema", path, "-"), errors.Join(err, writeErr)
}

// instructionsOf returns what replaces the CLI's own 18 KB of instructions, which are for a chat with a person.
func instructionsOf(request agent.Request) string {
	tools := "You have no shell in this turn."
	switch {
	case request.Tools.Edit:
		tools = "Edit files with apply_patch, and search with rg. Go on until the job is done."
	case request.Tools.Shell:
		tools = "Go on until the job is done."
	case request.Tools.Read:
		tools = "Use the shell only to read, with commands such as rg, sed -n and git log. The directory is read-only."
	}
	if len(request.Schema) > 0 {
		tools += " Your last message is the structured reply. " + reply.StrictAdvice
	}
	return request.System + "\n\n" + tools
}

// zone is the one in which the CLI names a time.
func (b *Backend) zone() *time.Location {
	if name := procenv.Get(b.Environ, "TZ"); name != "" {
		if zone, err := time.LoadLocation(strings.TrimPrefix(name, ":")); err == nil {
			return zone
		}
	}
	return time.Local
}
