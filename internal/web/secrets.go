package web

import (
	"encoding/json"
	"html"
	"strings"

	"aiteam/internal/config"
	"aiteam/internal/secret"
)

// What agents write is masked before it is stored. What a person typed on the board, in mail or in a
// commit is not, so it is masked in every answer on its way out.

// secrets knows the home's own values and the token, also as JSON and HTML spell them.
func (c *call) secrets() *secret.Scanner {
	env, _ := config.LoadEnv(c.site.home.Config(".env"), c.server.System.Environ) // a broken one is shown on the home's pages
	values := append(env.Secrets(), c.server.Token)
	if c.v != nil {
		values = append(values, c.p.SecretValues()...)
	}
	var spellings []string
	for _, value := range values {
		inJSON, _ := json.Marshal(value) // a string always encodes
		inHTML := html.EscapeString(value)
		spellings = append(spellings, value, string(inJSON[1:len(inJSON)-1]),
			inHTML, strings.ReplaceAll(inHTML, "+", "&#43;"), strings.ReplaceAll(inHTML, "&#34;", "&quot;"))
	}
	scanner, _ := secret.New(spellings, nil) // only a pattern can be wrong
	return scanner
}

// encode returns a value's JSON, without secrets.
func encode(value any, secrets *secret.Scanner) ([]byte, error) {
	data, err := json.Marshal(value)
	if secrets.HoldsOwn(string(data)) {
		data = secrets.MaskJSON(data)
	}
	return data, err
}
