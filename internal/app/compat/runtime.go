package compat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/push"

	"drover/internal/client/outbound"
	"drover/internal/runtime/daemon"
)

const runtimeHelp = `Usage: run-integration

Repeats qontract-reconcile --config $CONFIG $DRY_RUN $INTEGRATION_NAME $INTEGRATION_EXTRA_ARGS.
It also reads RUN_ONCE, SLEEP_DURATION_SECS, SLEEP_ON_ERROR, SHARDS, SHARD_ID, SHARD_KEY, PROMETHEUS_PORT,
LOG_LEVEL, LOG_FILE, PREFIX_LOG_LEVEL, PUSHGATEWAY_* and UNLEASH_*.
`

// runtime is the variables of run-integration.
type runtime struct {
	args              []string
	id                daemon.Identity
	once              bool
	sleep, afterError time.Duration
	listen            string
}

func (h Host) runtime() (rt runtime, err error) {
	number := func(name string, preset, least int) int {
		n, failure := strconv.Atoi(cmp.Or(h.Getenv(name), strconv.Itoa(preset)))
		if failure != nil || n < least || n > 1<<30 {
			err = errors.Join(err, fmt.Errorf("%s is %q; want a whole number from %d up", name, h.Getenv(name), least))
		}
		return n
	}
	rt.once, rt.id.Shards = h.Getenv("RUN_ONCE") != "", number("SHARDS", 1, 1)
	rt.id.ShardID = cmp.Or(h.Getenv("SHARD_KEY"), fmt.Sprintf("%d-%d", number("SHARD_ID", 0, 0), rt.id.Shards))
	rt.sleep, rt.afterError = time.Duration(number("SLEEP_DURATION_SECS", 600, 0))*time.Second, time.Duration(number("SLEEP_ON_ERROR", 10, 0))*time.Second
	rt.listen = cmp.Or(h.Getenv("DROVER_LISTEN"), fmt.Sprint(":", number("PROMETHEUS_PORT", 9090, 0)))
	if config := h.Getenv("CONFIG"); config != "" || h.Getenv("DROVER_CONFIG")+h.Getenv("QONTRACT_CONFIG") == "" {
		rt.args = []string{"--config", cmp.Or(config, "/config/config.toml")}
	}
	extra, unsplit := shellquote.Split(h.Getenv("INTEGRATION_EXTRA_ARGS"))
	switch mode, program := h.Getenv("DRY_RUN"), cmp.Or(h.Getenv("COMMAND_NAME"), Reconcile); {
	case h.Getenv("INTEGRATION_NAME") == "":
		return rt, errors.New("INTEGRATION_NAME is not set")
	case program != Reconcile:
		return rt, fmt.Errorf("COMMAND_NAME: the program %q is not provided by drover", program)
	case unsplit != nil:
		return rt, fmt.Errorf("INTEGRATION_EXTRA_ARGS: %w", unsplit)
	case h.Getenv("PUSHGATEWAY_ENABLED") != "" && h.Getenv("PUSHGATEWAY_URL") == "":
		return rt, errors.New("PUSHGATEWAY_ENABLED needs PUSHGATEWAY_URL")
	case mode == "--dry-run" || mode == "--no-dry-run":
		rt.args = append(rt.args, mode)
	case mode != "" || h.IsSet("DRY_RUN"):
		return rt, fmt.Errorf("DRY_RUN is %q; want --dry-run or --no-dry-run", mode)
	}
	rt.args = slices.Concat(rt.args, []string{"--", h.Getenv("INTEGRATION_NAME")}, extra)
	return rt, err
}

func (h Host) repeat(ctx context.Context, args []string) (int, error) {
	if slices.Contains(args, "--help") || slices.Contains(args, "-h") {
		fmt.Fprint(h.Stdout, runtimeHelp)
		return 0, nil
	} else if len(args) > 0 {
		return exitUsage, fmt.Errorf("unexpected argument %q: %s takes only variables", args[0], RunIntegration)
	}
	rt, err := h.runtime()
	if err != nil {
		return exitUsage, err
	}
	c, err := parse(rt.args, h.Getenv)
	if err != nil || c.help != "" {
		return h.once(ctx, rt.args)
	}
	if meant, err := strconv.ParseBool(h.Getenv("RUN_ONCE")); err == nil && !meant {
		c.warnings = append(c.warnings, "RUN_ONCE="+h.Getenv("RUN_ONCE")+" makes a single pass, as any value does; unset it to repeat")
	}
	r, err := h.open(c, rt.id)
	if err != nil {
		return exitUsage, err
	}
	defer r.close()
	if !rt.once {
		stop, err := r.serve(ctx, rt.listen)
		if err != nil {
			return exitFailed, err
		}
		defer stop()
	}
	return r.loop(ctx, rt)
}

func (r *runner) loop(ctx context.Context, rt runtime) (int, error) {
	for ctx.Err() == nil {
		began := r.Now()
		code, started, err := r.pass(ctx)
		took := r.Now().Sub(began)
		r.metrics.EndPass(r.name, code, took)
		r.push(ctx, rt.id, code, took)
		if rt.once || err != nil {
			return code, err
		}
		pause := rt.sleep
		if !started {
			pause = rt.afterError
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
	return 0, nil
}

// serve answers with the metrics at every path, as qontract-reconcile does.
func (r *runner) serve(ctx context.Context, address string) (stop func(), err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("serve the metrics: %w", err)
	}
	server := &http.Server{Handler: r.metrics.Handler(r.log), ReadHeaderTimeout: time.Minute, IdleTimeout: 10 * time.Minute}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			r.log.Error("serve the metrics", "error", err)
		}
	}()
	return func() { _ = server.Close() }, nil
}

func (r *runner) push(ctx context.Context, id daemon.Identity, code int, took time.Duration) {
	if r.Getenv("PUSHGATEWAY_ENABLED") == "" || ctx.Err() != nil {
		return
	}
	pusher := push.New(r.Getenv("PUSHGATEWAY_URL"), Reconcile).Client(r.client()).
		Grouping("integration", r.name).Grouping("shards", strconv.Itoa(id.Shards)).Grouping("shard_id", id.ShardID)
	if user := r.Getenv("PUSHGATEWAY_USERNAME"); user != "" {
		pusher.BasicAuth(user, r.Getenv("PUSHGATEWAY_PASSWORD"))
	}
	for name, value := range map[string]float64{daemon.LastRunStatus: float64(code), daemon.LastRunSeconds: took.Seconds()} {
		pusher.Collector(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: "Of the last pass."}, func() float64 { return value }))
	}
	if err := pusher.PushContext(ctx); err != nil {
		r.log.Error("push the metrics", "error", userInfo.ReplaceAllString(err.Error(), "://"))
	}
}

func (h Host) client() *http.Client {
	return outbound.NewClient(h.Transport, 15*time.Second)
}

// userInfo is a login within an address, which the push library quotes in its errors.
var userInfo = regexp.MustCompile(`://[^/\s]*@`)
