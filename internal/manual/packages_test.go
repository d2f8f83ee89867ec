package manual

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gopkg.in/yaml.v3"
)

func TestTheLinterHoldsThePackageTableOfTheDesign(t *testing.T) {
	var config struct {
		Linters struct {
			Settings struct {
				Depguard struct {
					Rules map[string]struct {
						Files []string
						Deny  []struct{ Pkg string }
					}
				}
			}
		}
	}
	if err := yaml.Unmarshal([]byte(read(t, "../../.golangci.yml")), &config); err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(read(t, "../../docs/design.md"), "| Floor | Packages |")
	table, _, _ = strings.Cut(table, "\n\n")
	rows := regexp.MustCompile(`(?m)^\| (\w[\w ]*) \| (.*?) \|`).FindAllStringSubmatch(table, -1)
	rules := config.Linters.Settings.Depguard.Rules
	if len(rows) != len(rules) || len(rows) == 0 {
		t.Fatalf("the table has %d rows, and the linter %d rules", len(rows), len(rules))
	}

	var downToHere []string
	for i, row := range rows {
		floor := names("`([a-z]+)(?:/\\*)?`", row[2])
		downToHere = slices.Sorted(slices.Values(append(downToHere, floor...)))
		name := strings.ReplaceAll(strings.ToLower(row[1]), " ", "-")
		if i == len(rows)-1 {
			name, floor = "no-row", nil
		}
		var denied []string
		for _, deny := range rules[name].Deny {
			denied = append(denied, deny.Pkg)
		}
		got := [][]string{names(`aiteam/internal/(\w+)`, strings.Join(denied, " ")), names(`[{,](\w+)`, strings.Join(rules[name].Files, " "))}
		if diff := cmp.Diff([][]string{floor, downToHere}, got); diff != "" {
			t.Errorf("what the rule %s denies, and whom it spares (-table +linter):\n%s", name, diff)
		}
	}
}

func names(pattern, in string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(in, -1) {
		found = append(found, match[1])
	}
	slices.Sort(found)
	return found
}

func read(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}
