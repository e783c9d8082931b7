package cli_test

import (
	"context"
	"io"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"drover/internal/app/cli"
)

// service ends the service that it started before, if any. Given flags, it starts another at $SERVER.
func (w *world) service(ts *testscript.TestScript, flags []string) {
	if w.endService != nil {
		w.endService()
	}
	if len(flags) == 0 {
		return
	}
	log, err := os.Create(ts.MkAbs("service.log"))
	ts.Check(err)
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	w.endService = func() {
		stop()
		running.Wait()
		log.Close()
	}
	ts.Defer(w.endService)

	// The digest waits for the first interval to pass, so the clock must move.
	began := time.Now()
	now := func() time.Time { return w.sim.Now().Add(time.Since(began)) }
	// $SERVER is set while the service reads variables.
	var variables sync.RWMutex
	getenv := func(name string) string {
		variables.RLock()
		defer variables.RUnlock()
		return ts.Getenv(name)
	}
	env := cli.Env{Stdin: strings.NewReader(""), Stdout: io.Discard, Stderr: log, Getenv: getenv, Now: now}
	running.Go(func() {
		cli.Main(ctx, append([]string{"run", "--listen", "127.0.0.1:0", "--interval", "1s"}, flags...), env)
	})
	found := awaitText(ts, `"listen":"([^"]+)"`, func() string { return ts.ReadFile("service.log") })
	variables.Lock()
	defer variables.Unlock()
	ts.Setenv("SERVER", "http://"+found[1])
}

// await waits until the receiver has something that matches.
func (w *world) await(ts *testscript.TestScript, args []string) {
	awaitText(ts, args[0], func() string {
		w.hook.mu.Lock()
		defer w.hook.mu.Unlock()
		return strings.Join(w.hook.arrived, "")
	})
}

func awaitText(ts *testscript.TestScript, pattern string, read func() string) []string {
	awaited, deadline := regexp.MustCompile(pattern), time.Now().Add(40*time.Second)
	for {
		if found := awaited.FindStringSubmatch(read()); found != nil {
			return found
		}
		if time.Now().After(deadline) {
			ts.Fatalf("no %s in:\n%s\n%s", pattern, read(), ts.ReadFile("service.log"))
		}
		time.Sleep(20 * time.Millisecond)
	}
}
