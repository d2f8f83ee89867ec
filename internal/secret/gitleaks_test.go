package secret

import "testing"

// A rule that needs another would otherwise fail only when its keyword is first seen.
func TestEachProviderRuleCompilesAlone(t *testing.T) {
	if count := len(providerRules()); count < 150 {
		t.Fatalf("only %d rules were read", count)
	}
	for _, rule := range providerRules() {
		if c := rule.detector().Config; len(c.Rules) != 1 || len(c.Allowlists) == 0 {
			t.Errorf("the rule for %v has %d rules and %d shared allowlists", rule.keywords, len(c.Rules), len(c.Allowlists))
		}
	}
}
