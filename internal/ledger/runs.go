package ledger

import "time"

// Run is a cycle that had something to do. Idle cycles leave no record.
type Run struct {
	ID      int64     `json:"id"`
	Mode    string    `json:"mode"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
	Outcome string    `json:"outcome"`
}

// BeginRun records that a run has started, and gives it its ID.
func (t Tx) BeginRun(r *Run) (err error) {
	r.ID, err = t.insert("INSERT INTO runs (mode, started) VALUES (?, ?)", r.Mode, r.Started.UnixMilli())
	return err
}

// EndRun records how a run ended.
func (t Tx) EndRun(r Run) error {
	return t.exec("UPDATE runs SET ended = ?, outcome = ? WHERE id = ?", r.Ended.UnixMilli(), r.Outcome, r.ID)
}

// LastRun returns the newest run, or the zero Run if there is none.
func (l *Ledger) LastRun() (Run, error) {
	runs, err := query(l.db, func(r *Run) []any { return []any{&r.ID, &r.Mode, moment{&r.Started}, moment{&r.Ended}, &r.Outcome} },
		"SELECT * FROM runs ORDER BY id DESC LIMIT 1")
	if len(runs) == 0 {
		return Run{}, err
	}
	return runs[0], err
}
