// Package claude plays roles with the Claude Code CLI, one `claude --print` for each turn.
package claude

import (
	"context"
	"fmt"
	"strings"
	"syscall"

	"aiteam/internal/agent"
	"aiteam/internal/sandbox"
)

// The CLI refuses a longer stdin, in a way that looks like a wrong flag.
const maxPromptBytes = 10_000_000

// Backend is an [agent.Backend]. It may run several turns at once.
type Backend struct {
	// Environ is aiteam's own environment. An ANTHROPIC_API_KEY in it is never used.
	Environ []string
	// Secrets is the home's config/.env. Only the model's credentials and address are taken from it.
	Secrets map[string]string
}

// Find returns the path of the CLI.
func (b *Backend) Find() (string, error) {
	if program := sandbox.LookPath(b.Environ, "claude"); program != "" {
		return program, nil
	}
	path := sandbox.Lookup(b.Environ, "PATH")
	return "", fmt.Errorf("claude is not on PATH (%s); install it with `npm install -g @anthropic-ai/claude-code`, or add its directory to PATH", path)
}

// Run takes one turn. The session must be able to read request.ContextDir.
func (b *Backend) Run(ctx context.Context, session *sandbox.Session, request agent.Request) agent.Result {
	if len(request.Prompt) > maxPromptBytes {
		return agent.Result{Failure: failure(agent.TooLong, "the prompt has %d bytes, and claude takes at most %d", len(request.Prompt), maxPromptBytes)}
	}
	cli, err := b.prepare(session)
	if err != nil {
		return agent.Result{Failure: failure(agent.Misconfigured, "%v", err)}
	}
	defer cli.close()
	args, err := cli.arguments(request)
	if err != nil {
		return agent.Result{Failure: failure(agent.Misconfigured, "%v", err)}
	}

	watch := startWatch(ctx, request)
	defer watch.close()
	turn := newTranscript(request, watch, cli.billed)
	lines := &lineWriter{onLine: turn.read}
	var stderr tailWriter
	cmd := cli.command(watch.ctx, turnEnvironment(request), args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(asPlainPrompt(request.Prompt)), lines, &stderr
	// On SIGINT the CLI still reports what the turn has cost; on SIGTERM it does not.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGINT) }
	err = cmd.Run()
	lines.flush()

	end := ending{code: cmd.ProcessState.ExitCode(), stderr: stderr.String(), stopped: watch.reason()}
	if cmd.ProcessState == nil && end.stopped == nil {
		end.stopped = failure(agent.Misconfigured, "start claude: %v", err)
	}
	return turn.result(end)
}

// asPlainPrompt keeps the CLI from taking a prompt for one of its own /commands.
func asPlainPrompt(prompt string) string {
	if strings.HasPrefix(strings.TrimSpace(prompt), "/") {
		return "Your task:\n\n" + prompt
	}
	return prompt
}

func failure(class agent.Class, format string, args ...any) *agent.Failure {
	return &agent.Failure{Class: class, Detail: fmt.Sprintf(format, args...)}
}
