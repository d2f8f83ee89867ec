package claude

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"aiteam/internal/agent"
	"aiteam/internal/sandbox"
	"aiteam/internal/text"
)

// Account asks the CLI, set up as for a turn, and calls no model.
func (b *Backend) Account(ctx context.Context, session *sandbox.Session) (agent.Account, error) {
	cli, err := b.prepare(session)
	if err != nil {
		return agent.Account{}, err
	}
	defer cli.config.Close()

	version, err := cli.Ask(ctx, "--version")
	if err != nil {
		return agent.Account{}, err
	}
	account := agent.Account{Method: "nobody: not logged in"}
	account.Version, _, _ = strings.Cut(text.Line(string(version)), " ")

	// Being logged out is an answer too, though it comes with exit code 1.
	answer, err := cli.Ask(ctx, "auth", "status")
	var status struct {
		LoggedIn   bool   `json:"loggedIn"`
		AuthMethod string `json:"authMethod"`
	}
	if json.Unmarshal(answer, &status) != nil {
		if err == nil {
			err = fmt.Errorf("claude auth status printed %q, not JSON", text.Shorten(string(answer), agent.MaxDetail))
		}
		return account, err
	}
	account.LoggedIn = status.LoggedIn
	switch {
	case !status.LoggedIn:
	case status.AuthMethod == "api_key":
		account.Method, account.Billed = "an API key, billed by the token", true
	case b.setting("CLAUDE_CODE_OAUTH_TOKEN") != "":
		account.Method = "your Claude subscription, through CLAUDE_CODE_OAUTH_TOKEN"
	default:
		account.Method = "your Claude subscription, through the stored login"
	}
	return account, nil
}
