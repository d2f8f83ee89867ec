package secret

import (
	"encoding/json"
	"regexp"
)

// MaskJSON masks each string of a JSON text, however it is escaped, and leaves the text valid.
func (s *Scanner) MaskJSON(data []byte) []byte {
	return regexp.MustCompile(`"(?:[^"\\]|\\.)*"`).ReplaceAllFunc(data, func(literal []byte) []byte {
		var plain string
		if json.Unmarshal(literal, &plain) != nil {
			return literal
		}
		if masked := s.Mask(plain); masked != plain {
			literal, _ = json.Marshal(masked) // a string always encodes
		}
		return literal
	})
}
