package secret

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/viper"
	"github.com/zricethezav/gitleaks/v8/config"
	"github.com/zricethezav/gitleaks/v8/detect"
)

// A providerRule is one of gitleaks' rules. It is compiled when one of its keywords is first seen:
// most never are, and together they would take more memory than a board of 1,000 stories.
type providerRule struct {
	keywords []string
	// guessed means that it goes by a name and not by a format.
	guessed  bool
	detector func() *detect.Detector
}

var providerRules = sync.OnceValue(func() (rules []providerRule) {
	var file config.ViperConfig
	reader := viper.New()
	reader.SetConfigType("toml")
	mustLoad(errors.Join(reader.ReadConfig(strings.NewReader(config.DefaultConfig)), reader.Unmarshal(&file)))
	withoutRules := file
	withoutRules.Rules = nil
	shared, err := withoutRules.Translate()
	mustLoad(err)

	// Identifiers and public keys are no secrets, and shapes.go replaces the other rules.
	dropped := regexp.MustCompile(`-(client|api|access)-id$|-pub(lic|-api)?-key$|^(generic-api-key|private-key|pkcs12-file|anthropic-.*)$`)
	loose := regexp.MustCompile(`^(jwt|curl|kubernetes|nuget|square|vault-service)`)
	for i, source := range file.Rules {
		if dropped.MatchString(source.ID) {
			continue
		}
		rule := providerRule{guessed: loose.MatchString(source.ID) || strings.Contains(source.Regex, `[\w.-]{0,50}?`)}
		for _, keyword := range source.Keywords {
			rule.keywords = append(rule.keywords, strings.ToLower(keyword))
		}
		rule.detector = sync.OnceValue(func() *detect.Detector {
			alone, err := (&config.ViperConfig{Rules: file.Rules[i : i+1]}).Translate()
			mustLoad(err)
			alone.Allowlists = shared.Allowlists
			d := detect.NewDetector(alone)
			// Whoever wrote the secret could write the comment too.
			d.IgnoreGitleaksAllow = true
			return d
		})
		rules = append(rules, rule)
	}
	return rules
})

func mustLoad(err error) {
	if err != nil {
		panic("secret: the rules built into gitleaks do not load: " + err.Error())
	}
}

// providerTokens returns the credentials that gitleaks knows in one window of text.
func providerTokens(path, text string, window span) []match {
	var matches []match
	raw := text[window.start:window.end]
	lower := strings.ToLower(raw)
	for _, rule := range providerRules() {
		if len(rule.keywords) > 0 && !slices.ContainsFunc(rule.keywords, func(keyword string) bool { return strings.Contains(lower, keyword) }) {
			continue
		}
		for _, found := range rule.detector().Detect(detect.Fragment{Raw: raw, FilePath: path}) { //nolint:staticcheck // Detect takes no other type.
			switch {
			case isPlaceholder(found.Secret), len(candidates(found.Secret)) == 0, rule.guessed && !looksRandom(found.Secret):
				continue
			case found.RuleID == "sourcegraph-access-token" && !strings.HasPrefix(found.Secret, "sgp_"):
				continue // The rule also takes any commit hash near the company's name.
			}
			for _, at := range occurrences(raw, found.Secret) {
				matches = append(matches, match{span{window.start + at.start, window.start + at.end}, found.RuleID, rule.guessed})
			}
		}
	}
	return matches
}
