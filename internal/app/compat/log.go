package compat

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path"
	goruntime "runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"drover/internal/lib/term"
)

func parseLevel(name string) (slog.Level, error) {
	level, known := map[string]slog.Level{
		"DEBUG": slog.LevelDebug, "INFO": slog.LevelInfo, "WARN": slog.LevelWarn, "WARNING": slog.LevelWarn, "ERROR": slog.LevelError, "CRITICAL": slog.LevelError + 1,
	}[strings.ToUpper(name)]
	if !known {
		return 0, fmt.Errorf("the log level %q is not DEBUG, INFO, WARNING, ERROR or CRITICAL", name)
	}
	return level, nil
}

// lines is a slog.Handler that writes qontract-reconcile's log lines.
type lines struct {
	mu           *sync.Mutex
	stdout, file io.Writer
	now          func() time.Time
	level        slog.Level
	// tag marks a dry run, and prefix puts the level before the file's lines.
	tag    string
	prefix bool
	attrs  []slog.Attr
}

func newLog(h Host, c call) (log *slog.Logger, closeFile func() error, err error) {
	l := lines{mu: new(sync.Mutex), stdout: h.Stdout, file: io.Discard, now: h.Now, level: c.level, prefix: h.Getenv("PREFIX_LOG_LEVEL") == "true"}
	if c.dryRun {
		l.tag = "[DRY-RUN] "
	}
	closeFile = func() error { return nil }
	if name := h.Getenv("LOG_FILE"); name != "" {
		// A sidecar under another user reads it.
		file, err := os.OpenFile(name, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
		if err != nil {
			return nil, nil, fmt.Errorf("LOG_FILE: %w", err)
		}
		l.file, closeFile = file, file.Close
	}
	return slog.New(l), closeFile, nil
}

func (l lines) Enabled(_ context.Context, level slog.Level) bool { return level >= l.level }

func (l lines) WithGroup(string) slog.Handler { return l }

func (l lines) WithAttrs(attrs []slog.Attr) slog.Handler {
	l.attrs = slices.Concat(l.attrs, attrs)
	return l
}

func (l lines) Handle(_ context.Context, record slog.Record) error {
	text := record.Message
	add := func(a slog.Attr) bool {
		value := a.Value.Resolve().String()
		if value == "" || strings.ContainsAny(value, " \"\n") {
			value = strconv.Quote(value)
		}
		text += " " + a.Key + "=" + value
		return true
	}
	for _, a := range l.attrs {
		add(a)
	}
	record.Attrs(add)
	text, level := term.Safe(text), strings.Replace(record.Level.String(), "WARN", "WARNING", 1)
	frame, _ := goruntime.CallersFrames([]uintptr{record.PC}).Next()
	l.mu.Lock()
	defer l.mu.Unlock()
	_, err := fmt.Fprintf(l.stdout, "[%s] [%s] %s[%s:%s:%d] - %s\n",
		l.now().UTC().Format(time.DateTime), level, l.tag, path.Base(frame.File), strings.TrimPrefix(path.Ext(frame.Function), "."), frame.Line, text)
	if l.prefix {
		text = "[" + level + "] " + text
	}
	_, unfiled := fmt.Fprintln(l.file, text)
	return errors.Join(err, unfiled)
}

// logWriter logs each line of a command's output, and its errors and warnings as such.
type logWriter struct {
	log   *slog.Logger
	level slog.Level
	mu    sync.Mutex
	rest  string
}

func (w *logWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	all := strings.Split(w.rest+string(p), "\n")
	w.rest = all[len(all)-1]
	for _, line := range all[:len(all)-1] {
		if text, ok := strings.CutPrefix(line, "error: "); ok {
			w.log.Error(text)
		} else if text, ok := strings.CutPrefix(line, "warning: "); ok {
			w.log.Warn(text)
		} else if line != "" {
			w.log.Log(context.Background(), w.level, line)
		}
	}
	return len(p), nil
}
