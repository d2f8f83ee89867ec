package login

import (
	"encoding/json"
	"time"

	"aiteam/internal/text"
)

// File is the name of a CLI's login file, which also tells its format.
type File string

const (
	Claude File = ".credentials.json"
	Codex  File = "auth.json"
)

// refreshed names the entries that a refresh changes.
func (f File) refreshed() []string {
	if f == Codex {
		return []string{"tokens", "last_refresh"}
	}
	return []string{"claudeAiOauth"}
}

// lent returns what a turn gets of a file. The tokens of MCP servers stay behind, and so does an
// API key, which bills its owner.
func (f File) lent(all entries) entries {
	lent := entries{}
	for _, key := range f.refreshed() {
		if value, ok := all[key]; ok {
			lent[key] = value
		}
	}
	return lent
}

type tokens struct {
	access, refresh string
	// date is when they expire, or when they were made: a refresh never lowers it.
	date float64
}

// tokens returns nothing for a file that is not a login.
func (f File) tokens(all entries) tokens {
	var claude struct {
		AccessToken, RefreshToken string
		ExpiresAt                 float64
	}
	var codex struct {
		Access  string `json:"access_token"`
		Refresh string `json:"refresh_token"`
	}
	switch {
	case f == Claude && json.Unmarshal(all["claudeAiOauth"], &claude) == nil:
		return tokens{claude.AccessToken, claude.RefreshToken, claude.ExpiresAt}
	case f == Codex && json.Unmarshal(all["tokens"], &codex) == nil:
		var refreshed time.Time
		_ = json.Unmarshal(all["last_refresh"], &refreshed) // without a date, it is the oldest
		return tokens{codex.Access, codex.Refresh, float64(refreshed.Unix())}
	}
	return tokens{}
}

func (t tokens) digest() string { return text.Digest(t.access, t.refresh) }

// renews reports whether t looks like what a refresh makes of old.
func (t tokens) renews(old tokens) bool {
	return t.access != "" && t.digest() != old.digest() && t.date >= old.date && (t.refresh != "" || old.refresh == "")
}
