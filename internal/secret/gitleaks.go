package secret

import (
	"errors"
	"regexp"
	"strings"
	"sync"

	"github.com/spf13/viper"
	"github.com/zricethezav/gitleaks/v8/config"
	"github.com/zricethezav/gitleaks/v8/detect"
)

// gitleaks holds that library's detector, and which of its rules go by a name and not by a format.
type gitleaks struct {
	*detect.Detector
	guesses map[string]bool
}

var detector = sync.OnceValue(func() gitleaks {
	rules, err := wantedRules()
	if err != nil {
		panic("secret: the rules built into gitleaks do not load: " + err.Error())
	}
	d := detect.NewDetector(rules)
	// Whoever wrote the secret could write the comment too.
	d.IgnoreGitleaksAllow = true

	loose := regexp.MustCompile(`^(jwt|curl|kubernetes|nuget|square|vault-service)`)
	guesses := map[string]bool{}
	for id, rule := range d.Config.Rules {
		guesses[id] = loose.MatchString(id) || rule.Regex != nil && strings.Contains(rule.Regex.String(), `[\w.-]{0,50}?`)
	}
	return gitleaks{d, guesses}
})

// wantedRules drops rules before they are compiled, since the generic one alone takes 8 MB.
func wantedRules() (config.Config, error) {
	var file config.ViperConfig
	reader := viper.New()
	reader.SetConfigType("toml")
	if err := errors.Join(reader.ReadConfig(strings.NewReader(config.DefaultConfig)), reader.Unmarshal(&file)); err != nil {
		return config.Config{}, err
	}
	// Identifiers and public keys are no secrets, and shapes.go replaces the other rules.
	dropped := regexp.MustCompile(`-(client|api|access)-id$|-pub(lic|-api)?-key$|^(generic-api-key|private-key|pkcs12-file|anthropic-.*)$`)
	all := file.Rules
	file.Rules = nil
	for _, rule := range all {
		if !dropped.MatchString(rule.ID) {
			file.Rules = append(file.Rules, rule)
		}
	}
	return file.Translate()
}

// providerTokens returns the credentials that gitleaks knows in one window of text.
func providerTokens(path, text string, window span) []match {
	var matches []match
	d, raw := detector(), text[window.start:window.end]
	for _, found := range d.Detect(detect.Fragment{Raw: raw, FilePath: path}) { //nolint:staticcheck // Detect takes no other type.
		guessed := d.guesses[found.RuleID]
		switch {
		case isPlaceholder(found.Secret), len(candidates(found.Secret)) == 0, guessed && !looksRandom(found.Secret):
			continue
		case found.RuleID == "sourcegraph-access-token" && !strings.HasPrefix(found.Secret, "sgp_"):
			continue // The rule also takes any commit hash near the company's name.
		}
		for _, at := range occurrences(raw, found.Secret) {
			matches = append(matches, match{span{window.start + at.start, window.start + at.end}, found.RuleID, guessed})
		}
	}
	return matches
}
