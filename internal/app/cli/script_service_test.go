package cli_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"drover/internal/app/cli"
)

// pages starts a dry run of the service, waits for a pass over some clusters, and prints what it serves at each path.
func (w *world) pages(ts *testscript.TestScript, paths []string) {
	log, err := os.Create(ts.MkAbs("service.log"))
	ts.Check(err)
	defer log.Close()
	ctx, stop := context.WithCancel(context.Background())
	var service sync.WaitGroup
	defer service.Wait()
	defer stop()
	env := cli.Env{Stdin: strings.NewReader(""), Stdout: io.Discard, Stderr: log, Getenv: ts.Getenv, Now: w.sim.Now}
	service.Go(func() { cli.Main(ctx, []string{"run", "--dry-run", "--listen", "127.0.0.1:0"}, env) })

	listens, address := regexp.MustCompile(`"listen":"([^"]+)"`), ""
	get := func(path string) string {
		reply, err := http.Get("http://" + address + path)
		ts.Check(err)
		defer reply.Body.Close()
		body, err := io.ReadAll(reply.Body)
		ts.Check(err)
		return fmt.Sprintf("%d %s\n%s", reply.StatusCode, path, body)
	}
	deadline := time.Now().Add(time.Minute)
	for address == "" || !strings.Contains(get("/metrics"), "drover_clusters{") {
		if time.Now().After(deadline) {
			ts.Fatalf("no pass has ended:\n%s", ts.ReadFile("service.log"))
		}
		time.Sleep(20 * time.Millisecond)
		if found := listens.FindStringSubmatch(ts.ReadFile("service.log")); found != nil {
			address = found[1]
		}
	}
	for _, path := range paths {
		fmt.Fprintln(ts.Stdout(), get(path))
	}
}
