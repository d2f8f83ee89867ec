package claude

import (
	"bytes"

	"aiteam/internal/text"
)

// maxLine is far above any reply. A longer line, which can only be a tool's output, is cut.
const maxLine = 64 << 20

// maxDetail bounds what a failure quotes.
const maxDetail = 600

// lineWriter hands on what is written to it, line by line.
type lineWriter struct {
	onLine func([]byte)
	line   []byte
}

func (w *lineWriter) Write(data []byte) (int, error) {
	for part := range bytes.Lines(data) {
		w.line = append(w.line, part[:min(len(part), maxLine-len(w.line))]...)
		if part[len(part)-1] == '\n' {
			w.flush()
		}
	}
	return len(data), nil
}

func (w *lineWriter) flush() {
	if len(w.line) > 0 {
		w.onLine(w.line)
	}
	w.line = w.line[:0]
}

// tailWriter keeps the end of what is written to it.
type tailWriter struct{ tail string }

func (w *tailWriter) Write(data []byte) (int, error) {
	w.tail = text.Tail(w.tail+string(data), maxDetail)
	return len(data), nil
}

func (w *tailWriter) String() string { return w.tail }
