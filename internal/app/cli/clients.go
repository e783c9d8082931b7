package cli

import (
	"github.com/spf13/cobra"

	"drover/internal/client/ocm"
)

// clientOptions say how to talk to OCM.
type clientOptions struct {
	concurrency positive
	// onRequest, if set, is told of every request.
	onRequest func(verb, clientID string)
}

func (o *clientOptions) declare(cmd *cobra.Command) {
	o.concurrency = ocm.DefaultConcurrency
	cmd.Flags().Var(&o.concurrency, "concurrency", "most requests to OCM in flight at once")
	complete(cmd, "concurrency")
}

// clients keep the process's clock whatever --at says, since tokens expire in real time.
func (a *app) clients(o *clientOptions) *ocm.Pool {
	return ocm.NewPool(ocm.Config{
		Limiter: ocm.NewLimiter(int(o.concurrency)), UserAgent: userAgent(), Now: a.Now, OnRequest: o.onRequest,
	})
}
