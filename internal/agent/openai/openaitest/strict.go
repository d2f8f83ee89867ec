package openaitest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// The lowest limits that a provider of the API documents.
const (
	maxProperties = 100
	maxNesting    = 5
)

// node has only keywords that strict mode accepts everywhere.
type node struct {
	Type                 any
	Description          string
	Enum                 []any
	Properties           map[string]*node
	Required             []string
	AdditionalProperties *bool
	Items                *node
}

func (n *node) is(kind string) bool {
	kinds, _ := n.Type.([]any)
	return n.Type == kind || slices.Contains(kinds, any(kind))
}

func decodeSchema(schema json.RawMessage) (root *node, err error) {
	decoder := json.NewDecoder(bytes.NewReader(schema))
	decoder.DisallowUnknownFields()
	return root, decoder.Decode(&root)
}

// CheckStrict applies the rules of OpenAI's structured outputs with `strict: true`.
func CheckStrict(schema json.RawMessage) error {
	root, err := decodeSchema(schema)
	properties := 0
	if err == nil {
		err = root.check(1, &properties)
	}
	if err == nil && (root.Type != "object" || properties > maxProperties) {
		err = fmt.Errorf("the root must be an object, with at most %d properties in all", maxProperties)
	}
	if err != nil {
		return fmt.Errorf("invalid schema for response_format: %w", err)
	}
	return nil
}

func (n *node) check(depth int, properties *int) error {
	switch {
	case n == nil || n.Type == nil:
		return errors.New("every schema, an array's items included, must have a 'type' key")
	case n.is("array"):
		return n.Items.check(depth, properties)
	case !n.is("object"):
		return nil
	case n.AdditionalProperties == nil || *n.AdditionalProperties:
		return errors.New("'additionalProperties' must be given, and false")
	case len(n.Properties) == 0 || !slices.Equal(slices.Sorted(maps.Keys(n.Properties)), slices.Sorted(slices.Values(n.Required))):
		return errors.New("an object needs 'properties', and 'required' must name each of them")
	case depth > maxNesting:
		return errors.New("objects are nested too deeply")
	}
	*properties += len(n.Properties)
	for name, property := range n.Properties {
		if err := property.check(depth+1, properties); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// Constrain writes a reply as a model under a strict schema must: with null for each field that it
// lacks, without those that the schema lacks, and with an object as JSON text where only a string may be.
func Constrain(schema json.RawMessage, reply any) string {
	var value any
	root, err := decodeSchema(schema)
	if err != nil || json.Unmarshal([]byte(JSON(reply)), &value) != nil {
		return JSON(reply)
	}
	return JSON(root.constrain(value))
}

func (n *node) constrain(value any) any {
	switch value := value.(type) {
	case []any:
		for i := 0; i < len(value) && n.Items != nil; i++ {
			value[i] = n.Items.constrain(value[i])
		}
	case map[string]any:
		if n.is("string") {
			return JSON(value)
		}
		whole := map[string]any{}
		for name, property := range n.Properties {
			whole[name] = property.constrain(value[name])
		}
		return whole
	}
	return value
}
