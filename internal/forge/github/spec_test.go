//go:build real

package github_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"aiteam/internal/forge/github/githubtest"
)

// TestRealGitHubSpec holds the adapter's requests and the fake's answers against GitHub's published descriptions.
func TestRealGitHubSpec(t *testing.T) {
	modules := os.Getenv("AITEAM_TEST_OCTOKIT")
	if modules == "" {
		t.Fatal("AITEAM_TEST_OCTOKIT must name a node_modules with @octokit/openapi and @octokit/graphql-schema: run make test-real")
	}
	spec, err := openapi3.NewLoader().LoadFromFile(filepath.Join(modules, "@octokit/openapi/generated/api.github.com.json"))
	if err != nil {
		t.Fatal(err)
	}
	var mu sync.Mutex
	var rest, graphQL []githubtest.Exchange
	t.Run("traffic", func(t *testing.T) {
		runAgainstTheFake(t, func(exchanges []githubtest.Exchange) {
			mu.Lock()
			defer mu.Unlock()
			for _, exchange := range exchanges {
				if exchange.Route == "/graphql" {
					graphQL = append(graphQL, exchange)
				} else {
					rest = append(rest, exchange)
				}
			}
		})
	})
	if len(rest) == 0 || len(graphQL) == 0 {
		t.Fatal("there is no traffic to check")
	}
	t.Logf("%d REST and %d GraphQL exchanges", len(rest), len(graphQL))

	reported := map[string]bool{}
	for _, exchange := range rest {
		if err := checkREST(t.Context(), spec, exchange); err != nil && !reported[exchange.Method+exchange.Route] {
			reported[exchange.Method+exchange.Route] = true
			t.Errorf("%s %s: %.600v", exchange.Method, exchange.URL, err)
		}
	}
	if problems := checkGraphQL(t, modules, graphQL); problems != "" {
		t.Errorf("%.3000s", problems)
	}

	t.Run("the checks can fail", func(t *testing.T) {
		const merge, address = "/repos/{owner}/{repo}/pulls/{pull_number}/merge", "/repos/o/r/pulls/1/merge"
		for _, c := range []struct{ query, request, response, says string }{
			{"?force=1", `{}`, `{}`, "force"},
			{"", `{"merge_method": "smash"}`, `{}`, "merge_method"},
			{"", `{"shaa": "c"}`, `{}`, "shaa"},
			{"", `{}`, `{"merged": "yes"}`, "merged"},
			{"", `{}`, `{"landed": true}`, "landed"},
		} {
			err := checkREST(t.Context(), spec, githubtest.Exchange{
				Method: http.MethodPut, URL: address + c.query, Route: merge, Status: http.StatusOK, Request: []byte(c.request), Response: []byte(c.response),
			})
			if err == nil || !strings.Contains(err.Error(), c.says) {
				t.Errorf("%+v: got %v", c, err)
			}
		}
		problems := checkGraphQL(t, modules, []githubtest.Exchange{
			{Request: []byte(`{"query": "query A { viewer { nick } }", "variables": {}}`), Response: []byte(`{}`)},
			{Request: []byte(`{"query": "query B { viewer { login } }", "variables": {}}`), Response: []byte(`{"data": {"viewer": {"login": "a", "id": "b"}}}`)},
		})
		if !strings.Contains(problems, "A: ") || !strings.Contains(problems, "B: ") {
			t.Errorf("got %q, want a problem with each operation", problems)
		}
	})
}

// checkREST builds the route by hand, since the description has paths that no router can tell apart.
func checkREST(ctx context.Context, spec *openapi3.T, exchange githubtest.Exchange) error {
	path := spec.Paths.Value(exchange.Route)
	if path == nil || path.GetOperation(exchange.Method) == nil {
		return fmt.Errorf("GitHub has no %s", exchange.Route)
	}
	operation := path.GetOperation(exchange.Method)
	request := httptest.NewRequest(exchange.Method, strings.TrimPrefix(exchange.URL, "/api/v3"), bytes.NewReader(exchange.Request))
	request.Header.Set("Content-Type", "application/json")
	for name := range request.URL.Query() {
		fromLink := name == "after" && operation.OperationID == "issues/list-for-repo"
		if !fromLink && operation.Parameters.GetByInAndName("query", name) == nil {
			return fmt.Errorf("no parameter %s", name)
		}
	}
	inPath := map[string]string{}
	segments := strings.Split(request.URL.EscapedPath(), "/")
	for i, name := range strings.Split(exchange.Route, "/") {
		inPath[strings.Trim(name, "{}")], _ = url.PathUnescape(segments[i])
	}
	if err := openapi3filter.ValidateRequest(ctx, &openapi3filter.RequestValidationInput{
		Request: request, PathParams: inPath, Options: &openapi3filter.Options{SkipSettingDefaults: true},
		Route: &routers.Route{Spec: spec, Path: exchange.Route, PathItem: path, Method: exchange.Method, Operation: operation},
	}); err != nil {
		return err
	}
	if len(exchange.Request) > 0 {
		if err := checkBody(operation.RequestBody.Value.Content, exchange.Request); err != nil {
			return fmt.Errorf("request: %w", err)
		}
	}
	if exchange.Status >= http.StatusNotModified { // the description lists only some of the failures that GitHub sends
		return nil
	}
	response := operation.Responses.Status(exchange.Status)
	if response == nil {
		return fmt.Errorf("no status %d", exchange.Status)
	}
	if len(exchange.Response) == 0 {
		return nil
	}
	return checkBody(response.Value.Content, exchange.Response)
}

func checkBody(content openapi3.Content, body []byte) error {
	var value any
	if err := json.Unmarshal(body, &value); err != nil {
		return err
	}
	return checkSubset(content.Get("application/json").Schema.Value, value)
}

// checkSubset lets a value leave fields out, as the fake does with all that aiteam ignores, and make none up.
func checkSubset(schema *openapi3.Schema, value any) error {
	if choices := append(append(openapi3.SchemaRefs{}, schema.OneOf...), schema.AnyOf...); len(choices) > 0 {
		var err error
		for _, choice := range choices {
			if err = checkSubset(choice.Value, value); err == nil {
				break
			}
		}
		return err
	}
	switch value := value.(type) {
	case map[string]any:
		for name, field := range value {
			property := propertyOf(schema, name)
			if property == nil {
				return fmt.Errorf("no field %s", name)
			}
			if err := checkSubset(property.Value, field); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	case []any:
		if schema.Items == nil {
			return fmt.Errorf("an array where %v belongs", schema.Type)
		}
		for _, element := range value {
			if err := checkSubset(schema.Items.Value, element); err != nil {
				return err
			}
		}
	default:
		return schema.VisitJSON(value)
	}
	return nil
}

func propertyOf(schema *openapi3.Schema, name string) *openapi3.SchemaRef {
	for _, part := range schema.AllOf {
		if property := propertyOf(part.Value, name); property != nil {
			return property
		}
	}
	return schema.Properties[name]
}

// checkGraphQL returns the problems, one a line.
func checkGraphQL(t *testing.T, modules string, exchanges []githubtest.Exchange) string {
	var pairs []string
	for _, exchange := range exchanges {
		pairs = append(pairs, fmt.Sprintf(`{"request": %s, "response": %s}`, exchange.Request, exchange.Response))
	}
	command := exec.CommandContext(t.Context(), "node", "testdata/check-graphql.cjs")
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "NODE_PATH=" + modules}
	command.Stdin = strings.NewReader("[" + strings.Join(pairs, ",") + "]")
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("node: %v\n%s", err, output)
	}
	return string(output)
}
