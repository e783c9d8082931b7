// Command drover keeps a fleet of OpenShift clusters at the state that its owners declared.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
	_ "time/tzdata" // A static binary may run where no zone files are installed.

	"drover/internal/app/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal winds the run down; a second one kills it.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Main(ctx, cli.Args(os.Args), cli.Env{
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv, Now: time.Now,
		IsSet: func(name string) bool {
			_, set := os.LookupEnv(name)
			return set
		},
	}))
}
