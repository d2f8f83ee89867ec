package standin

import (
	"net/http"
	"slices"
	"strings"
	"sync"

	"aiteam/internal/agent/openai/openaitest"
)

// OpenAI returns the answers of an OpenAI-compatible server that plays the cues. A chatty model
// thinks aloud first, and puts its JSON in a fence. Turns may overlap.
func (s *Stage) OpenAI(chatty bool) func(openaitest.Request) openaitest.Response {
	var playing sync.Map
	return func(request openaitest.Request) openaitest.Response {
		call := callOf(request.System, request.Prompt)
		if who := strings.Split(request.Header.Get("X-Aiteam-Turn"), "/"); len(who) == 4 {
			call.Role, call.Duty, call.Story, call.Lens = who[0], who[1], who[2], who[3]
		}
		call.Bytes, call.Prose = len(request.Body), !strings.Contains(request.System, "one JSON object of this schema")
		call.Args = []string{"backend=openai", "model=" + request.Model, "tools=" + strings.Join(request.Tools, ",")}
		key := call.String() + request.Prompt
		if request.Step == 0 {
			playing.Store(key, s.Take(call, request.Gone))
		}
		s.noteResults(call, request.Results)
		played, _ := playing.Load(key)
		cue := played.(Cue)
		response := openaitest.Response{Text: cue.prose(), InputTokens: cue.Tokens, Cost: cue.Cost}
		switch {
		case request.Step < len(cue.Read):
			return openaitest.Response{Tool: "read", Input: map[string]string{"path": cue.Read[request.Step]}}
		case request.Step == 0 && cue.Run != "" && slices.Contains(request.Tools, "shell"): // examples/agent.py has this tool
			return openaitest.Response{Tool: "shell", Input: map[string]string{"command": cue.Run}}
		case cue.Fail == "":
			if response.Text = openaitest.Constrain(request.Schema, cue.Reply); chatty {
				response.Text = "Here it is:\n```json\n" + response.Text + "\n```\nAnything else?"
			}
		case cue.Fail != "prose":
			return openaitest.Response{Status: cue.status(), Text: cue.Fail}
		}
		if chatty {
			response.Text = "<think>\nPerhaps {\"verdict\": \"blocked\"}? No.\n</think>\n" + response.Text
		}
		return response
	}
}

// status is how an API tells of the cue's failure.
func (c Cue) status() int {
	switch c.Fail {
	case "no_login":
		return http.StatusUnauthorized
	case "unknown_model":
		return http.StatusNotFound
	case "usage_limit":
		return http.StatusTooManyRequests
	}
	return http.StatusServiceUnavailable
}
