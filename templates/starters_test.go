package templates

import (
	"encoding/json"
	"path"
	"regexp"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
)

func decode(t *testing.T, name string, into any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(Text(name)), into); err != nil {
		t.Fatalf("%s: %v", name, err)
	}
}

func isPinned(image string) bool { return regexp.MustCompile(`[:@]v?\d`).MatchString(image) }

func TestEachStarterIsInItsReadme(t *testing.T) {
	starters, err := Starters()
	if err != nil || len(starters) == 0 {
		t.Fatal(starters, err)
	}
	for name := range starters {
		if dir, file := path.Split(name); file != "README.md" && !strings.Contains(starters[dir+"README.md"], "| `"+file+"` |") {
			t.Errorf("%sREADME.md does not tell of %s", dir, file)
		}
	}
}

func TestImagesAreMultiStageNonRootAndChecked(t *testing.T) {
	for _, language := range []string{"go", "node", "python"} {
		stages := regexp.MustCompile(`(?m)^FROM `).Split(Text("docker/"+language+".Dockerfile"), -1)[1:]
		for _, stage := range stages {
			if image := strings.Fields(stage)[0]; !isPinned(image) {
				t.Errorf("%s has no version", image)
			}
		}
		last := stages[len(stages)-1]
		for _, want := range []string{`^COPY --from=build `, `^USER [1-9]\d*$`, `^HEALTHCHECK `, `^CMD \[`} {
			if !regexp.MustCompile(`(?m)` + want).MatchString(last) {
				t.Errorf("%s: the last stage lacks %s", language, want)
			}
		}
		// Docker takes a list that is not JSON for a shell command.
		for _, command := range regexp.MustCompile(`(?m)^ *CMD (.*)`).FindAllStringSubmatch(last, -1) {
			if !json.Valid([]byte(command[1])) {
				t.Errorf("%s is not JSON", command[1])
			}
		}
	}
}

func TestComposeWaitsForItsServicesAndExposesNone(t *testing.T) {
	var compose struct {
		Services map[string]struct {
			Image       string
			Ports       []string
			Environment map[string]string
			Healthcheck struct{ Test []string }
			DependsOn   map[string]struct{ Condition string } `yaml:"depends_on"`
		}
	}
	decode(t, "docker/compose.yaml", &compose)
	app := compose.Services["app"]
	if len(app.Ports) != 1 || !strings.HasPrefix(app.Ports[0], "127.0.0.1:") {
		t.Errorf("the app publishes %v", app.Ports)
	}
	for _, name := range []string{"db", "redis"} {
		if s := compose.Services[name]; !isPinned(s.Image) || len(s.Ports) > 0 || len(s.Healthcheck.Test) == 0 || app.DependsOn[name].Condition != "service_healthy" {
			t.Errorf("%s: %+v", name, s)
		}
	}
	if password := compose.Services["db"].Environment["POSTGRES_PASSWORD"]; !strings.HasPrefix(password, "${POSTGRES_PASSWORD:?") {
		t.Errorf("the password is %q", password)
	}
}

func TestPipelinesArePinnedAndOnlyRead(t *testing.T) {
	var github struct {
		Permissions map[string]string
		Jobs        map[string]struct{ Steps []struct{ Uses string } }
	}
	decode(t, "ci/github.yml", &github)
	if len(github.Permissions) != 1 || github.Permissions["contents"] != "read" {
		t.Errorf("the permissions are %v", github.Permissions)
	}
	var gitlab map[string]struct {
		Image  string
		Script []string
	}
	decode(t, "ci/gitlab-ci.yml", &gitlab)
	for _, language := range []string{"go", "node", "python"} {
		if job := gitlab[language]; !isPinned(job.Image) || len(job.Script) == 0 || len(github.Jobs[language].Steps) == 0 {
			t.Errorf("%s lacks a job, or its image a version", language)
		}
		for _, step := range github.Jobs[language].Steps {
			if step.Uses != "" && !isPinned(step.Uses) {
				t.Errorf("%s has no version", step.Uses)
			}
		}
	}
}
