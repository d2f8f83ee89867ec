package main

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"aiteam/internal/agent/codex"
	"aiteam/internal/agent/openai"
	"aiteam/internal/agent/openai/openaitest"
)

func serve(ts *testscript.TestScript, handler http.Handler) (baseURL string) {
	server := httptest.NewServer(handler)
	ts.Defer(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL + "/v1"
}

func cmdOpenAI(ts *testscript.TestScript, _ bool, quirks []string) {
	ts.Setenv(openai.BaseURLName, serve(ts, openaitest.Server{Answer: sceneOf(ts).OpenAI(slices.Contains(quirks, "chatty")),
		NoFormat: slices.Contains(quirks, "no-format"), NoTools: slices.Contains(quirks, "no-tools")}))
	ts.Setenv(openai.KeyName, "dummy-key-for-the-mock")
	ts.Setenv(openai.ModelName, openaitest.Model)
}

func cmdCodexAPI(ts *testscript.TestScript, _ bool, _ []string) {
	url := serve(ts, sceneOf(ts).Codex())
	ts.Setenv(codex.BaseURLName, url)
	// Whatever the CLI would send to its makers ends at the mock, which is no proxy.
	ts.Setenv("HTTPS_PROXY", strings.TrimSuffix(url, "/v1"))
}
