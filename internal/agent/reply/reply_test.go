package reply

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"aiteam/internal/agent/openai/openaitest"
)

const schema = `{"type":"object","required":["verdict"],"properties":{"notes":{"type":"object"},"line":{"type":"integer"},"verdict":{"type":"string","enum":["pass","fail"]}}}`

func TestRead(t *testing.T) {
	const pass = `{"verdict":"pass"}`
	for said, want := range map[string]string{
		pass:                     pass,
		"\ufeff" + pass + "\r\n": pass,
		"Here it is: " + pass:    pass,
		"```json\n" + pass + "\n```\nAnything else?":                pass,
		`if (a) { b } {"verdict":"fail"} was a draft. ` + pass:      pass,
		`{"verdict":"PASS","line":null,"mood":"fine"}`:              pass,
		`{"verdict":"pass","notes":"{\"a\":\"<\"}","line":1234567}`: `{"line":1234567,"notes":{"a":"<"},"verdict":"pass"}`,

		"I cannot say " + pass + " to this.":                                      "",
		"```\n" + pass + "\n```\nor\n```\n{\"verdict\":\"fail\"}\n```\nPick one.": "",
		`{"verdict":"fail","notes":` + pass:                                       "",
		`{"verdict":"fail",, "notes":` + pass + `}`:                               "",
		`{"verdict":"maybe"}`:                                                     "",
		`{"verdict":null}`:                                                        "",
		strings.Repeat(`{"a":`, 50_000):                                           "",
		strings.Repeat(`{`, 50_000):                                               "",
	} {
		if got, failure := Read(json.RawMessage(schema), said); string(got) != want || (failure == nil) != (want != "") {
			t.Errorf("%.80q gave %s, %v", said, got, failure)
		}
	}
}

func TestStrictKeepsTheOrder(t *testing.T) {
	const want = `{"type":"object","properties":{"notes":{"type":["string","null"],"description":"A JSON object, written as a string."},"line":{"type":["integer","null"]},` +
		`"verdict":{"type":"string","enum":["pass","fail"]}},"required":["notes","line","verdict"],"additionalProperties":false}`
	if got, err := Strict(json.RawMessage(schema)); string(got) != want || err != nil {
		t.Errorf("%s, %v", got, err)
	}
	if openaitest.CheckStrict(json.RawMessage(schema)) == nil {
		t.Error("the mock takes a schema that OpenAI would refuse")
	}
}

func TestStrictTakesTheSchemaOfAGoType(t *testing.T) {
	derived, err := jsonschema.For[struct {
		List []struct {
			N *uint8
		}
		Counts map[string]int `json:",omitempty"`
		Any    any
	}](nil)
	if err != nil {
		t.Fatal(err)
	}
	source := json.RawMessage(openaitest.JSON(derived))
	strict, err := Strict(source)
	if err != nil || openaitest.CheckStrict(strict) != nil {
		t.Fatalf("%s: %v, %v", strict, err, openaitest.CheckStrict(strict))
	}
	const reply = `{"Any":"a","Counts":{"a":1},"List":[{"N":null},{"N":2}]}`
	if got, failure := Read(source, openaitest.Constrain(strict, json.RawMessage(reply))); string(got) != reply {
		t.Errorf("%s, %v", got, failure)
	}
}
