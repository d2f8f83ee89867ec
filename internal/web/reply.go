package web

import (
	"encoding/json"
	"fmt"
	"strings"
)

// replyDepth is deeper than any reply's schema.
const replyDepth = 8

// part is a piece of a turn's reply: a text, or a list, or named fields in the order that the agent wrote them.
type part struct {
	Name, Text string
	Parts      []part
	IsList     bool
}

// readReply takes a reply apart, or returns it as one text if it is no JSON.
func readReply(reply string) part {
	if !json.Valid([]byte(reply)) {
		return part{Text: reply}
	}
	decoder := json.NewDecoder(strings.NewReader(reply))
	decoder.UseNumber()
	return readPart(decoder, replyDepth)
}

// readPart ignores the decoder's errors, since its input is valid.
func readPart(decoder *json.Decoder, depth int) (p part) {
	if depth == 0 {
		var rest json.RawMessage
		_ = decoder.Decode(&rest)
		return part{Text: string(rest)}
	}
	token, _ := decoder.Token()
	opening, nests := token.(json.Delim)
	if !nests {
		if token != nil {
			p.Text = fmt.Sprint(token)
		}
		return p
	}
	for p.IsList = opening == '['; decoder.More(); {
		var name json.Token = ""
		if !p.IsList {
			name, _ = decoder.Token()
		}
		if inner := readPart(decoder, depth-1); inner.Text != "" || inner.Parts != nil {
			inner.Name = inWords(name)
			p.Parts = append(p.Parts, inner)
		}
	}
	_, _ = decoder.Token()
	return p
}
