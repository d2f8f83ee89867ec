package ledger

import (
	"encoding/json"
	"fmt"
)

// Facts is a kind of value that the ledger keeps as JSON, by key.
type Facts[K ~string, V any] string

// All returns every value of the kind.
func (f Facts[K, V]) All(l *Ledger) (map[K]V, error) {
	return f.read(l, "SELECT key, value FROM facts WHERE kind = ?", string(f))
}

// Get returns one value, or the zero value if there is none.
func (f Facts[K, V]) Get(l *Ledger, key K) (V, error) {
	found, err := f.read(l, "SELECT key, value FROM facts WHERE kind = ? AND key = ?", string(f), string(key))
	return found[key], err
}

func (f Facts[K, V]) read(l *Ledger, statement string, args ...any) (map[K]V, error) {
	type row struct {
		key   string
		value []byte
	}
	rows, err := query(l, func(r *row) []any { return []any{&r.key, &r.value} }, statement, args...)
	if err != nil {
		return nil, err
	}
	values := make(map[K]V, len(rows))
	for _, r := range rows {
		var value V
		if err := json.Unmarshal(r.value, &value); err != nil {
			return nil, fmt.Errorf("read %s %s from the ledger: %w", f, r.key, err)
		}
		values[K(r.key)] = value
	}
	return values, nil
}

// Put stores a value.
func (f Facts[K, V]) Put(t Tx, key K, value V) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return t.exec("INSERT OR REPLACE INTO facts VALUES (?, ?, ?)", string(f), string(key), string(data))
}

// Delete removes a value.
func (f Facts[K, V]) Delete(t Tx, key K) error {
	return t.exec("DELETE FROM facts WHERE kind = ? AND key = ?", string(f), string(key))
}

// Fact is a kind of which there is one value.
type Fact[V any] string

// Get returns the value, or the zero value if there is none.
func (f Fact[V]) Get(l *Ledger) (V, error) { return Facts[string, V](f).Get(l, "") }

// Put stores the value.
func (f Fact[V]) Put(t Tx, value V) error { return Facts[string, V](f).Put(t, "", value) }
