package compare

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"aiteam/internal/config"
	"aiteam/internal/gate"
	"aiteam/internal/setup"
	"aiteam/internal/text"
)

const (
	inputFile    = "input.json"
	expectedFile = "expected_output.json"
)

// Scenario is a task for the team, and the hidden checks of its product.
type Scenario struct {
	dir      string
	input    input
	expected expected
}

type input struct {
	Name         string `json:"project_name"`
	Description  string `json:"description"`
	Stack        stack  `json:"stack"`
	Requirements texts  `json:"requirements"`
	Team         string `json:"team_profile"`
}

type expected struct {
	// Needs are the programs that this machine must have.
	Needs     texts            `json:"needs"`
	Artifacts texts            `json:"artifacts"`
	Setup     string           `json:"setup"`
	Services  []config.Service `json:"services"`
	Commands  texts            `json:"commands"`
	Smoke     struct {
		Start  string  `json:"start"`
		Probes []probe `json:"probes"`
	} `json:"smoke"`
}

type probe struct {
	config.Probe
	Body body `json:"body"`
}

// Load reads the scenario in a directory, which may also be named by one of its two files.
func Load(dir string) (*Scenario, error) {
	if name := filepath.Base(dir); name == inputFile || name == expectedFile {
		dir = filepath.Dir(dir)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, config.Errorf("%s is not a directory; name one that holds %s and %s, such as examples/minimal-api in aiteam's source", dir, inputFile, expectedFile)
	}
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	s := &Scenario{dir: absolute}
	if err := cmp.Or(read(dir, inputFile, &s.input), read(dir, expectedFile, &s.expected)); err != nil {
		return nil, err
	}
	return s, nil
}

func read(dir, name string, target interface{ validate() error }) error {
	err := readJSON(filepath.Join(dir, name), target)
	if errors.Is(err, fs.ErrNotExist) {
		return config.Errorf("%s has no %s; a scenario needs %s and %s", dir, name, inputFile, expectedFile)
	}
	if err == nil {
		err = target.validate()
	}
	if err != nil {
		return config.Errorf("%s: %w", filepath.Join(dir, name), err)
	}
	return nil
}

func (in *input) validate() error {
	switch in.Name, in.Team = text.Line(in.Name), strings.TrimSpace(in.Team); {
	case in.Name == "":
		return errors.New("project_name is missing")
	case strings.TrimSpace(in.Description) == "" && len(in.Requirements) == 0:
		return errors.New("it has neither description nor requirements; say what to build")
	}
	return setup.CheckBrief(in.brief())
}

func (in *input) brief() string {
	brief := strings.TrimSpace(in.Description) + "\n"
	list := func(title string, items []string) {
		if len(items) > 0 {
			brief += "\n## " + title + "\n\n- " + strings.Join(items, "\n- ") + "\n"
		}
	}
	list("Stack", in.Stack)
	list("Requirements", in.Requirements)
	return brief
}

func (x *expected) validate() error {
	for i, glob := range x.Artifacts {
		glob = strings.TrimPrefix(strings.TrimSpace(glob), "./")
		if _, err := path.Match(glob, ""); err != nil || !filepath.IsLocal(glob) || strings.ContainsAny(glob, `\{`) {
			return fmt.Errorf("artifacts: %q is not a path or a glob from the top of the product, such as app.py or tests/**/*.py", glob)
		}
		x.Artifacts[i] = glob
	}
	for i, command := range x.Commands {
		if gate.Validate(config.Checks{Test: command}) != nil {
			return fmt.Errorf(`commands[%d] ends in "&" or holds a NUL character, so it cannot judge anything`, i)
		}
	}
	if len(x.Artifacts)+len(x.Commands)+len(x.Smoke.Probes) == 0 && strings.TrimSpace(x.Smoke.Start) == "" {
		return errors.New("any product would pass it; add artifacts, commands or smoke")
	}
	if err := gate.Validate(x.checks()); err != nil {
		return errors.New(strings.ReplaceAll(err.Error(), "checks.", ""))
	}
	return nil
}

// checks returns the scenario's gate.
func (x *expected) checks() config.Checks {
	checks := config.Checks{Setup: x.Setup, Services: x.Services, Smoke: config.Smoke{Start: x.Smoke.Start}}
	for i, command := range x.Commands {
		checks.Test += fmt.Sprintf("sh -ec %s || { echo \"%s%d of %d ended with exit code $?\"; exit 1; }\n", text.ShellWord(command), failedCommand, i+1, len(x.Commands))
	}
	for _, p := range x.Smoke.Probes {
		p.Probe.Body = string(p.Body)
		checks.Smoke.Probes = append(checks.Smoke.Probes, p.Probe)
	}
	return checks
}

// private returns where the checks can be read: beside the task, behind a link, or in the history of a repository.
func (s *Scenario) private() []string {
	file := filepath.Join(s.dir, expectedFile)
	hidden := []string{s.dir, file}
	if target, err := filepath.EvalSymlinks(file); err == nil {
		file = target
	}
	for file != filepath.Dir(file) {
		file = filepath.Dir(file)
		if _, err := os.Stat(filepath.Join(file, ".git")); err == nil {
			hidden = append(hidden, filepath.Join(file, ".git"))
		}
	}
	return hidden
}
