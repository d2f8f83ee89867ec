// Package login lends a CLI's stored login to a turn. The agent can do anything to the copy, and
// never reaches the original; a refresh on either side is carried to the other. Start at Borrow.
package login

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"aiteam/internal/agent/process"
	"aiteam/internal/durable"
	"aiteam/internal/sandbox"
	"aiteam/internal/text"
)

const (
	// BackupSuffix ends the name of the login that a turn replaced.
	BackupSuffix = ".before-aiteam"
	// A refresh may void the old tokens, so the user's own CLI needs the new ones at once.
	syncInterval = 200 * time.Millisecond
)

// Dir is a CLI's config directory for one turn. It is new, so it holds nothing that an earlier
// command of the session put there.
type Dir struct {
	Path    string
	session *sandbox.Session
	// loan is nil unless the user's stored login is in use.
	loan       *loan
	stop, done chan struct{}
}

// NewDir makes a directory in the session's home, once it has returned the logins that dead sessions hold.
func NewDir(session *sandbox.Session, prefix string) (*Dir, error) {
	if err := session.Salvage(rescue); err != nil {
		return nil, err
	}
	path, err := os.MkdirTemp(session.Home(), prefix)
	return &Dir{Path: path, session: session}, err
}

// Borrow keeps a copy of the user's login in the directory, and reports whether they have one.
func (d *Dir) Borrow(userDir string, file File) (bool, error) {
	original, err := filepath.Abs(filepath.Join(userDir, string(file)))
	if err != nil {
		return false, err
	}
	l := &loan{Original: original, Copy: filepath.Join(filepath.Base(d.Path), string(file))}
	if err := l.sync(d.session); err != nil || l.Lent == "" {
		return false, err
	}
	d.loan, d.stop, d.done = l, make(chan struct{}), make(chan struct{})
	go func() {
		defer close(d.done)
		for {
			select {
			case <-d.stop:
				return
			case <-time.After(syncInterval):
				_ = l.sync(d.session) // Close tries once more
			}
		}
	}()
	return true, nil
}

// Close leaves no credential for the checks that share the session, unless it is the only copy
// of a refreshed login. The session then stays held, and the next turn saves it or says why not.
func (d *Dir) Close() {
	if d.loan != nil {
		close(d.stop)
		<-d.done
		if d.loan.giveBack(d.session.Home()) != nil || d.session.Release() != nil {
			return
		}
	}
	os.RemoveAll(d.Path)
}

// loan is what it takes to return a login, also after a crash.
type loan struct {
	// Original is the user's file, and Copy the CLI's, relative to the private home.
	Original string `json:"original"`
	Copy     string `json:"copy"`
	// Lent is the digest of the tokens that both files last held.
	Lent string `json:"lent"`
	// BackedUp is true once the login as it was lent has been set aside.
	BackedUp bool `json:"backed_up"`
}

func (l *loan) file() File { return File(filepath.Base(l.Original)) }

// sync carries a refresh on either side to the other.
func (l *loan) sync(session *sandbox.Session) error {
	before := *l
	err := errors.Join(l.giveBack(session.Home()), l.lend(session.Home()))
	if *l == before {
		return err
	}
	note, encodeErr := json.Marshal(l)
	return errors.Join(err, encodeErr, session.Hold(note))
}

// rescue returns a login that a dead session had borrowed.
func rescue(home string, note []byte) error {
	var l loan
	if err := json.Unmarshal(note, &l); err != nil {
		return fmt.Errorf("read the note on the login in %s: %w", home, err)
	}
	return l.giveBack(home)
}

// lend copies the user's login, if it is not the one that was last lent.
func (l *loan) lend(home string) error {
	original, err := l.readOriginal()
	current := l.file().tokens(original)
	if current.access == "" || current.digest() == l.Lent {
		return err
	}
	root, err := os.OpenRoot(home)
	if err != nil {
		return err
	}
	defer root.Close()
	data, err := json.Marshal(l.file().lent(original))
	if err != nil {
		return err
	}
	next := l.Copy + ".next"
	file, err := root.OpenFile(next, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	l.Lent = current.digest()
	return root.Rename(next, l.Copy)
}

// giveBack saves a refreshed copy, unless the user has logged in or out, or refreshed, meanwhile.
func (l *loan) giveBack(home string) error {
	data, _ := process.ReadFile(home, l.Copy) // a copy that is gone renews nothing
	borrowed := parse(data)
	original, err := l.readOriginal()
	old, renewed := l.file().tokens(original), l.file().tokens(borrowed)
	if err != nil || old.digest() != l.Lent || !renewed.renews(old) {
		return err
	}
	// Tokens that an agent made up look like a refresh, so the old ones stay within reach.
	if !l.BackedUp {
		err = l.file().lent(original).save(l.Original + BackupSuffix)
		l.BackedUp = err == nil
	}
	if err == nil {
		for _, key := range l.file().refreshed() {
			original[key] = borrowed[key]
		}
		err = original.save(l.Original)
	}
	if err != nil {
		return fmt.Errorf("save your refreshed login: %w; make that directory writable", err)
	}
	l.Lent = renewed.digest()
	return nil
}

func (l *loan) readOriginal() (entries, error) {
	data, err := text.ReadBytes(l.Original)
	if durable.UnlessMissing(err) != nil {
		return nil, fmt.Errorf("read your stored login: %w", err)
	}
	return parse(data), nil
}

// entries are those of a login file.
type entries map[string]json.RawMessage

// parse returns nil unless data is a JSON object.
func parse(data []byte) (e entries) {
	if json.Unmarshal(data, &e) != nil {
		return nil
	}
	return e
}

func (e entries) save(path string) error {
	data, err := json.Marshal(e)
	if err != nil {
		return err
	}
	return durable.WriteFile(path, data, 0o600)
}
