package cli_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"drover/internal/app/cli"
	"drover/internal/lib/yaml11"
	"drover/internal/policy/rollout"
	"drover/internal/runtime/state"
	"drover/internal/sim/ocmsim"
	"drover/internal/sim/slacktest"
)

func duration(ts *testscript.TestScript, text string) time.Duration {
	d, err := yaml11.ParseDuration(text)
	ts.Check(err)
	return d
}

func (w *world) quietly(ctx context.Context, ts *testscript.TestScript, args ...string) (code int, output string) {
	var out strings.Builder
	code = cli.Main(ctx, args, cli.Env{Stdin: strings.NewReader(""), Stdout: &out, Stderr: &out, Getenv: ts.Getenv, Now: w.sim.Now})
	return code, out.String()
}

func (w *world) passes(ts *testscript.TestScript, args []string) {
	for end := w.sim.Now().Add(duration(ts, args[0])); w.sim.Now().Before(end); w.sim.Advance(duration(ts, args[1])) {
		if code, output := w.quietly(context.Background(), ts, "upgrades", "apply"); code != 0 || len(w.sim.Violations()) > 0 {
			ts.Fatalf("the pass at %s: %s%v", w.sim.Now(), output, w.sim.Violations())
		}
	}
}

func (w *world) person(ts *testscript.TestScript, args []string) {
	at, err := time.Parse(time.RFC3339, args[2])
	ts.Check(err)
	_, err = w.sim.Book(args[0], ocmsim.Policy{Version: args[1], NextRun: at})
	ts.Check(err)
}

func (w *world) release(ts *testscript.TestScript, args []string) {
	ts.Check(w.sim.AddRelease(ocmsim.Release{Version: args[0]}))
}

func (w *world) alerts(ts *testscript.TestScript, args []string) {
	ts.Check(w.sim.SetAlerts(args[0], args[1:]...))
}

func (w *world) lag(ts *testscript.TestScript, args []string) {
	w.sim.SetFaults(ocmsim.Faults{Lag: duration(ts, args[0])})
}

// events also prints the most clusters that were booked or upgrading at one time.
func (w *world) events(ts *testscript.TestScript, _ []string) {
	busy, most := 0, 0
	for _, e := range w.sim.Events() {
		fmt.Fprintln(ts.Stdout(), e.At.Format("01-02T15:04"), e.Kind, strings.TrimSuffix(e.Cluster+"/"+e.NodePool, "/"), e.Version)
		busy += map[ocmsim.EventKind]int{ocmsim.Booked: 1, ocmsim.Finished: -1, ocmsim.Failed: -1, ocmsim.Cancelled: -1}[e.Kind]
		most = max(most, busy)
	}
	fmt.Fprintln(ts.Stdout(), "at most", most, "at a time")
}

// killed leaves the state file as it was at the write, lock included, and lets no later request through.
func (w *world) killed(ts *testscript.TestScript, args []string) {
	ctx, kill := context.WithCancel(context.Background())
	defer kill()
	path, snapshot := ts.Getenv("DROVER_STATE"), make(chan []byte, 1)
	w.around.Store(new(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		switch {
		case ctx.Err() != nil:
		case r.Method == http.MethodGet || r.URL.Path == "/token":
			w.sim.ServeHTTP(rw, r)
		default:
			w.sim.ServeHTTP(httptest.NewRecorder(), r)
			content, _ := os.ReadFile(path)
			snapshot <- content
			kill()
			panic(http.ErrAbortHandler)
		}
	})))
	defer w.around.Store(nil)
	if _, output := w.quietly(ctx, ts, args...); ctx.Err() == nil {
		ts.Fatalf("it wrote nothing: %s", output)
	}
	ts.Check(os.WriteFile(path, <-snapshot, 0o600))
}

// hook is where notifications arrive.
type hook struct {
	mu      sync.Mutex
	status  int
	arrived []string
}

func (h *hook) ServeHTTP(rw http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	h.mu.Lock()
	defer h.mu.Unlock()
	rw.WriteHeader(h.status)
	if h.status == http.StatusOK {
		h.arrived = append(h.arrived, r.URL.Path+" "+string(body)+"\n")
	}
}

func (w *world) receiver(ts *testscript.TestScript, args []string) {
	w.hook.mu.Lock()
	defer w.hook.mu.Unlock()
	if len(args) == 0 {
		fmt.Fprint(ts.Stdout(), strings.Join(w.hook.arrived, ""))
		w.hook.arrived = nil
		return
	}
	if w.hook.status == 0 {
		server := httptest.NewServer(&w.hook)
		ts.Defer(server.Close)
		ts.Setenv("HOOK", server.URL)
	}
	status, err := strconv.Atoi(args[0])
	ts.Check(err)
	w.hook.status = status
}

func (w *world) slack(ts *testscript.TestScript, _ []string) {
	if w.bot == nil {
		w.bot = slacktest.New(w.t, nil)
		ts.Setenv("DROVER_SLACK_API_URL", w.bot.URL)
		ts.Setenv("BOT_TOKEN", slacktest.Token)
	}
	// Asking for it drops the output of the command before.
	out := ts.Stdout()
	_, posts := w.bot.Take()
	for _, post := range posts {
		fmt.Fprintln(out, post.Text)
	}
}

func (w *world) state(ts *testscript.TestScript, args []string) {
	ts.Check(w.sim.SetState(args[0], args[1]))
}

func (w *world) label(ts *testscript.TestScript, args []string) {
	if len(args) == 2 {
		ts.Check(w.sim.DeleteLabel(args[0], rollout.LabelPrefix+args[1]))
		return
	}
	ts.Check(w.sim.SetLabel(args[0], rollout.LabelPrefix+args[1], args[2]))
}

func (w *world) setSkew(ts *testscript.TestScript, args []string) {
	text, behind := strings.CutPrefix(args[0], "-")
	w.skew = duration(ts, text)
	if behind {
		w.skew = -w.skew
	}
}

func (w *world) corrupt(ts *testscript.TestScript, args []string) {
	store, err := state.OpenSQLite(ts.Getenv("DROVER_STATE"), false)
	ts.Check(err)
	defer store.Close()
	old, _ := store.Get(context.Background(), args[0])
	_, err = store.Put(context.Background(), args[0], []byte("{torn"), old.Revision)
	ts.Check(err)
}
