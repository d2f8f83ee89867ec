// Package claude plays roles with the Claude Code CLI, one `claude --print` for each turn.
package claude

import (
	"context"
	"strings"

	"aiteam/internal/agent"
	"aiteam/internal/agent/process"
	"aiteam/internal/sandbox"
)

// The CLI refuses a longer stdin, in a way that looks like a wrong flag.
const maxPromptBytes = 10_000_000

// Package is the CLI's name on npm.
const Package = "@anthropic-ai/claude-code"

// Backend is an [agent.Backend]. It may run several turns at once.
type Backend struct {
	// Environ is aiteam's own environment. An ANTHROPIC_API_KEY in it is never used.
	Environ []string
	// Secrets is the home's config/.env. Only the model's credentials and address are taken from it.
	Secrets map[string]string
}

// Find returns the path of the CLI.
func (b *Backend) Find() (string, error) {
	return process.Find(b.Environ, "claude", Package)
}

// Run takes one turn. The session must be able to read request.ContextDir.
func (b *Backend) Run(ctx context.Context, session *sandbox.Session, request agent.Request) agent.Result {
	if len(request.Prompt) > maxPromptBytes {
		return agent.Failed(agent.TooLong, "the prompt has %d bytes, and claude takes at most %d", len(request.Prompt), maxPromptBytes)
	}
	cli, err := b.prepare(session)
	if err != nil {
		return agent.Failed(agent.Misconfigured, "%v", err)
	}
	defer cli.config.Close()
	args, err := cli.arguments(request)
	if err != nil {
		return agent.Failed(agent.Misconfigured, "%v", err)
	}

	watch := agent.StartWatch(ctx, "claude", request)
	defer watch.Close()
	turn := newTranscript(request, watch, cli.billed)
	return turn.result(cli.Run(watch, process.Turn{Request: request, Args: args, Stdin: asPlainPrompt(request.Prompt), Stdout: turn.read}))
}

// asPlainPrompt keeps the CLI from taking a prompt for one of its own /commands.
func asPlainPrompt(prompt string) string {
	if strings.HasPrefix(strings.TrimSpace(prompt), "/") {
		return "Your task:\n\n" + prompt
	}
	return prompt
}
