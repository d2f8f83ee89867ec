package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"aiteam/internal/config"
	"aiteam/internal/errand"
	"aiteam/internal/project"
)

// What the one-command workflows share.

// modelFlags lets a command choose its backend and model, over agents.yaml.
func (a *app) modelFlags(cmd *cobra.Command) {
	flags, choice := cmd.Flags(), &a.system.Choice
	flags.StringVar(&choice.Backend, "backend", "", "play every role with `BACKEND`: claude, codex, openai or command:PROGRAM")
	flags.StringVar(&choice.Model, "model", "", "use this `MODEL` for every role")
	flags.StringVar(&choice.Effort, "effort", "", "think with this `EFFORT`: low, medium, high, xhigh or max")
	flags.StringVar(&choice.Tier, "env", "", "use the models of a `TIER`: dev, test, prod, or one from agents.yaml")
}

// anywhere is inHome for a command that needs no home. Outside one it is given the user's own; see errand.Desk.
func (a *app) anywhere(run func(ctx context.Context, p *project.Project, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		h, err := a.home()
		if err == nil && !cmd.Flags().Changed("home") && h.Check() != nil {
			h, err = errand.Desk(a.system.Environ)
		}
		if err != nil {
			return err
		}
		return a.inThis(h, func(p *project.Project) error { return run(cmd.Context(), p, args) })
	}
}

// aside returns progress that goes to standard error, so that standard output holds only the result.
func (a *app) aside() *progress {
	return newProgress(&app{system: a.system, out: os.Stderr, width: terminalWidth(os.Stderr)})
}

var errEmptyText = config.Errorf("the text is empty; give a sentence, a file, or - for standard input")

// textOrFile returns the arguments as one text, unless they are the name of a file, or - for standard input.
func (a *app) textOrFile(args []string) (content string, err error) {
	content = strings.Join(args, " ")
	// Neither a mistyped file name, nor one with more beside it, must be taken for a whole spec.
	looksLikeFile := regexp.MustCompile(`(?i)^(-|\S*\.(md|markdown|txt|rst|diff|patch)|\.{0,2}/\S*)$`).MatchString
	if len(args) > 1 && looksLikeFile(args[0]) {
		return "", config.Errorf("%s cannot be given with further words or files; put it all in one file, or the whole text in quotes", args[0])
	}
	if info, statErr := os.Stat(filepath.Clean(content)); looksLikeFile(content) || statErr == nil && !info.IsDir() {
		content, err = a.readText(content)
	}
	switch content = strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(content)); {
	case err != nil:
		return "", err
	case content == "":
		return "", errEmptyText
	case strings.ContainsRune(content, 0):
		return "", config.Errorf("%s is not plain text; save it as Markdown or text", args[0])
	}
	return content, nil
}

// canAsk reports whether standard input is a terminal.
func (a *app) canAsk() bool {
	in, ok := a.in.(*os.File)
	return ok && term.IsTerminal(int(in.Fd()))
}

// confirm asks on a terminal whether to go on. Nobody could answer elsewhere, so there it goes on.
func (a *app) confirm(ctx context.Context, question string) error {
	if !a.canAsk() {
		return nil
	}
	fmt.Fprint(os.Stderr, question, " [y/N] ")
	typed := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.in).ReadString('\n')
		typed <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case answer := <-typed:
		if answer != "y" && answer != "yes" {
			return config.Errorf("nothing was started")
		}
		return nil
	}
}
