//go:build soak

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A rule applies to the shown commands that match its pattern.
type rule struct{ pattern, says string }

// notRun says which are only parsed, and why. Any other has to succeed in the prepared home.
var notRun = []rule{
	{`^aiteam (serve|worker|watch)\b|--serve|--follow`, "it runs until it is stopped"},
	{`://|\w@[\w.]+:|--address|--from-provider`, "it needs a server or a forge"},
	{`--backend`, "it names a backend that the stand-in does not play"},
	{` /`, "it names a path outside the test's directory"},
	{`^aiteam qa`, "it needs a web product and a browser"},
	{`^aiteam (optimize|compare)`, "it needs a product to measure; see its own scripts"},
	{`--adopt`, "it needs OpenSepia's files; see the adopt scripts"},
	{`(stop|--resume|--continue|--from-snapshot) \d`, "it needs a run or a snapshot with that number"},
}

// readiness is what the reader has done before some of them make sense.
var readiness = []rule{
	{`^aiteam init`, "rm -rf .aiteam board config workspace"},
	{`^aiteam -C ~/todo run`, "aiteam -C ~/todo init Todo 'A todo list'"},
	{`^aiteam story retry`, "aiteam story cancel STORY-007"},
	{`^aiteam story revert`, "aiteam story approve STORY-007; aiteam run"},
}

// The prepared home has landed stories, STORY-007 waiting for approval, BUG-002, and the questions Q1 and Q2.
const (
	preparedPlan = `
- on: plan
  reply:
    stories: [{title: One}, {title: Two}, {title: Three}, {title: Four}, {title: Five}, {title: Six}]
    questions: [{text: "Which database?", recommendation: SQLite}, {text: "Which port?", recommendation: "8080"}]
`
	preparedFiles = `
mkdir -p docs src cmd ~/code/shop
for file in brief.md spec.md notes.md docs/export.md; do echo "Export the notes as CSV." > $file; done
for file in src/client.go src/parser.go cmd/main.go; do echo "package main" > $file; done
cd ~/code/shop; git init -q; echo Shop > README.md; git add -A; git commit -qm Start`
)

func TestSoakShownCommandsRun(t *testing.T) {
	t.Parallel()
	r := preparedHome(t)
	root, saved := r.root(), filepath.Join(t.TempDir(), "saved")
	r.output("cp", "-Rp", root, saved)
	seen := map[string]bool{}
	for _, s := range shownCommands(t) {
		if onlyNamed := s.isMention && len(s.args) == 1; seen[s.line] || onlyNamed {
			continue
		}
		seen[s.line] = true
		t.Run(s.line, func(t *testing.T) {
			if s.parse() != nil || slices.ContainsFunc(s.args, isPlaceholder) {
				t.Skip("only its names are checked: it is a synopsis")
			}
			if reasons := matching(notRun, s.line); len(reasons) > 0 {
				t.Skip("only parsed: ", reasons[0])
			}
			// Each command finds the same home, at the same path.
			r.check(os.RemoveAll(root))
			r.check(exec.Command("cp", "-Rp", saved, root).Run())
			cmd := r.command(nil, "sh", "-ec", strings.Join(append(matching(readiness, s.line), s.line), "\n"))
			cmd.Stdin = strings.NewReader("+print('hello')\n")
			r.withAgents(func() {
				if out, err := cmd.CombinedOutput(); err != nil {
					t.Errorf("%s shows it, and it ends with %v. Mend it, or add it to readiness or notRun.\n%s", s.where, err, out)
				}
			})
		})
	}
}

func matching(rules []rule, line string) (said []string) {
	for _, r := range rules {
		if regexp.MustCompile(r.pattern).MatchString(line) {
			said = append(said, r.says)
		}
	}
	return said
}

func preparedHome(t *testing.T) *rig {
	const settings = "checks: {test: 'true'}\nnotify: {command: cat}"
	r := newRig(t, settings)
	r.stage.Play(r.parseScript(preparedPlan))
	r.cycle()
	r.configure(settings + "\nland: manual")
	r.aiteam("story", "add", "Seven")
	r.cycle()
	r.sh(`printf '\n### BUG-002: A bug\n' >> board/backlog.md; %s`, preparedFiles)
	r.check(os.CopyFS(filepath.Join(string(r.home), "examples"), os.DirFS("../../examples")))
	return r
}
