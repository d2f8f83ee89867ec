package claude

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"aiteam/internal/sandbox"
	"aiteam/internal/text"
)

const accountTimeout = 30 * time.Second

// Account is the CLI's version and who pays for its turns.
type Account struct {
	Version string
	// LoggedIn means that there is a credential. Only a turn shows whether it is still good.
	LoggedIn bool
	// Method says in plain words who pays.
	Method string
	Billed bool
}

// Account asks the CLI, set up as for a turn, and calls no model.
func (b *Backend) Account(ctx context.Context, session *sandbox.Session) (Account, error) {
	ctx, cancel := context.WithTimeout(ctx, accountTimeout)
	defer cancel()
	cli, err := b.prepare(session)
	if err != nil {
		return Account{}, err
	}
	defer cli.close()

	version, err := cli.ask(ctx, "--version")
	if err != nil {
		return Account{}, err
	}
	account := Account{Method: "nobody: not logged in"}
	account.Version, _, _ = strings.Cut(text.Line(string(version)), " ")

	// Being logged out is an answer too, though it comes with exit code 1.
	answer, err := cli.ask(ctx, "auth", "status")
	var status struct {
		LoggedIn   bool   `json:"loggedIn"`
		AuthMethod string `json:"authMethod"`
	}
	if json.Unmarshal(answer, &status) != nil {
		if err == nil {
			err = fmt.Errorf("claude auth status printed %q, not JSON", text.Shorten(string(answer), maxDetail))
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

func (c *cli) ask(ctx context.Context, args ...string) ([]byte, error) {
	var stderr tailWriter
	cmd := c.command(ctx, nil, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("claude %s: %w: %s", strings.Join(args, " "), err, text.Line(stderr.String()))
	}
	return out, err
}
