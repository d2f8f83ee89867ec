package claude

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"aiteam/internal/durable"
	"aiteam/internal/sandbox"
	"aiteam/internal/text"
)

const (
	loginFile    = ".credentials.json"
	loginKey     = "claudeAiOauth"
	backupSuffix = ".before-aiteam"
	maxLoginSize = 1 << 20
	// A refresh may void the old tokens, so the user's own CLI needs the new ones at once.
	loginSyncInterval = 200 * time.Millisecond
)

// credentials is a login file. Its other entries, such as the tokens of MCP servers, are never lent.
type credentials map[string]json.RawMessage

type tokens struct {
	Access    string  `json:"accessToken"`
	Refresh   string  `json:"refreshToken"`
	ExpiresAt float64 `json:"expiresAt"`
}

// tokens returns nothing for a file that is not a login.
func (c credentials) tokens() tokens {
	var t tokens
	if json.Unmarshal(c[loginKey], &t) != nil {
		return tokens{}
	}
	return t
}

func (t tokens) digest() string { return text.Digest(t.Access, t.Refresh) }

// renews reports whether t looks like what a refresh makes of old.
func (t tokens) renews(old tokens) bool {
	return t.Access != "" && t.digest() != old.digest() && t.ExpiresAt >= old.ExpiresAt && (t.Refresh != "" || old.Refresh == "")
}

// loanNote is what it takes to return a login, also after a crash.
type loanNote struct {
	// Original is the user's file, and Copy the CLI's, relative to the private home.
	Original string `json:"original"`
	Copy     string `json:"copy"`
	// Lent is the digest of the tokens that both files last held.
	Lent string `json:"lent"`
	// BackedUp is true once the login as it was lent has been set aside.
	BackedUp bool `json:"backed_up"`
}

// loan is a copy of the user's stored login, kept in step with it. The agent can do anything to the
// copy, and never reaches the original.
type loan struct {
	loanNote
	session    *sandbox.Session
	stop, done chan struct{}
}

// borrowLogin returns nil if the user has no stored login.
func borrowLogin(session *sandbox.Session, userConfigDir, configDir string) (*loan, error) {
	original, err := filepath.Abs(filepath.Join(userConfigDir, loginFile))
	if err != nil {
		return nil, err
	}
	l := &loan{session: session, stop: make(chan struct{}), done: make(chan struct{})}
	l.Original, l.Copy = original, filepath.Join(filepath.Base(configDir), loginFile)
	if err := l.sync(); err != nil || l.Lent == "" {
		return nil, err
	}
	go func() {
		defer close(l.done)
		for {
			select {
			case <-l.stop:
				return
			case <-time.After(loginSyncInterval):
				_ = l.sync() // end tries once more, and reports
			}
		}
	}()
	return l, nil
}

func (l *loan) end() error {
	close(l.stop)
	<-l.done
	if err := l.giveBack(l.session.Home()); err != nil {
		return err
	}
	return l.session.Release()
}

// sync carries a refresh on either side to the other.
func (l *loan) sync() error {
	before := l.loanNote
	err := errors.Join(l.giveBack(l.session.Home()), l.lend(l.session.Home()))
	if l.loanNote == before {
		return err
	}
	note, encodeErr := json.Marshal(l.loanNote)
	return errors.Join(err, encodeErr, l.session.Hold(note))
}

// rescueLogin returns a login that a dead session had borrowed.
func rescueLogin(home string, note []byte) error {
	var n loanNote
	if err := json.Unmarshal(note, &n); err != nil {
		return fmt.Errorf("read the note on the login in %s: %w", home, err)
	}
	return n.giveBack(home)
}

// lend copies the user's login, if it is not the one that was last lent.
func (n *loanNote) lend(home string) error {
	original, err := n.readOriginal()
	current := original.tokens()
	if current.Access == "" || current.digest() == n.Lent {
		return err
	}
	root, err := os.OpenRoot(home)
	if err != nil {
		return err
	}
	defer root.Close()
	data, err := json.Marshal(credentials{loginKey: original[loginKey]})
	if err != nil {
		return err
	}
	next := n.Copy + ".next"
	file, err := root.OpenFile(next, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	n.Lent = current.digest()
	return root.Rename(next, n.Copy)
}

// giveBack saves a refreshed copy, unless the user has logged in or out, or refreshed, meanwhile.
func (n *loanNote) giveBack(home string) error {
	borrowed := n.readCopy(home)
	original, err := n.readOriginal()
	if old := original.tokens(); err != nil || old.digest() != n.Lent || !borrowed.tokens().renews(old) {
		return err
	}
	// Tokens that an agent made up look like a refresh, so the old ones stay within reach.
	if !n.BackedUp {
		err = credentials{loginKey: original[loginKey]}.save(n.Original + backupSuffix)
		n.BackedUp = err == nil
	}
	if err == nil {
		original[loginKey] = borrowed[loginKey]
		err = original.save(n.Original)
	}
	if err != nil {
		return fmt.Errorf("save your refreshed Claude login: %w; make that directory writable", err)
	}
	n.Lent = borrowed.tokens().digest()
	return nil
}

func (c credentials) save(path string) error {
	data, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return durable.WriteFile(path, data, 0o600)
}

func (n *loanNote) readOriginal() (credentials, error) {
	file, err := os.Open(n.Original)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read your Claude login: %w", err)
	}
	return readCredentials(file), nil
}

// readCopy expects anything: no file, a link to elsewhere, a pipe.
func (n *loanNote) readCopy(home string) credentials {
	root, err := os.OpenRoot(home)
	if err != nil {
		return nil
	}
	defer root.Close()
	file, err := root.OpenFile(n.Copy, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	return readCredentials(file)
}

// readCredentials closes the file, and returns nil unless it holds a JSON object.
func readCredentials(file *os.File) credentials {
	defer file.Close()
	var c credentials
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || json.NewDecoder(io.LimitReader(file, maxLoginSize)).Decode(&c) != nil {
		return nil
	}
	return c
}
