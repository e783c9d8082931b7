package compat

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"drover/internal/lib/problem"
)

// call is an understood command line, or else a request for help.
type call struct {
	integration
	// flags are drover's, without the integration's fixed ones.
	flags    []string
	dryRun   bool
	level    slog.Level
	warnings []string
	help     string
}

// values are by the flag's name. A switch has "true" or "false".
type values map[string][]string

func (v values) last(name string) string {
	if len(v[name]) == 0 {
		return ""
	}
	return v[name][len(v[name])-1]
}

// read takes flags up to the first other word, and variables for those left out.
func read(options []option, args []string, getenv func(string) string) (given values, rest []string, flags *pflag.FlagSet, err error) {
	given, flags = values{}, pflag.NewFlagSet(Reconcile, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SetInterspersed(false)
	for _, o := range options {
		o.declare(flags, given)
	}
	err = flags.Parse(args)
	for _, o := range options {
		if o.variable != "" && given[o.name] == nil && getenv(o.variable) != "" {
			given[o.name] = []string{getenv(o.variable)}
		}
	}
	return given, flags.Args(), flags, err
}

func (o option) declare(flags *pflag.FlagSet, given values) {
	usage := ""
	if o.ignored {
		usage = "has no effect"
	} else if o.variable != "" {
		usage = "or " + o.variable
	}
	if o.off == "" {
		flags.Func(o.name, usage, func(value string) error {
			given[o.name] = append(given[o.name], value)
			return nil
		})
		return
	}
	for name, on := range map[string]bool{o.name: true, o.off: false} {
		if name == "-" {
			continue
		}
		flags.BoolFunc(name, usage, func(value string) error {
			given[o.name] = []string{strconv.FormatBool(on)}
			if value != "true" {
				return errors.New("it takes no value")
			}
			return nil
		})
	}
}

func parse(args []string, getenv func(string) string) (c call, err error) {
	all := integrations()
	var names []string
	for _, i := range all {
		names = append(names, i.name)
	}
	global, rest, flags, err := read(globals(), args, getenv)
	switch {
	case errors.Is(err, pflag.ErrHelp):
		return call{help: fmt.Sprintf("Usage: %s [flags] INTEGRATION [flags]\n\nIntegrations:\n  %s\n\nFlags:\n%s", Reconcile, strings.Join(names, "\n  "), flags.FlagUsages())}, nil
	case err != nil:
		return c, err
	case len(rest) == 0:
		return c, errors.New("name an integration; --help lists them")
	case rest[0] == "ocm-clusters":
		return c, errors.New(`the integration "ocm-clusters" is not provided by drover, which creates no clusters; keep it on qontract-reconcile's image. ` +
			"'drover write-back apply' writes spec.version alone, and can run beside it")
	case !slices.Contains(names, rest[0]):
		return c, fmt.Errorf("the integration %q is not provided by drover%s; keep it on qontract-reconcile's image", rest[0], problem.Hint(rest[0], names))
	}
	c.integration = all[slices.Index(names, rest[0])]
	given, rest, flags, err := read(c.options, rest[1:], getenv)
	switch {
	case errors.Is(err, pflag.ErrHelp):
		return call{help: fmt.Sprintf("Usage: %s [flags] %s [flags]\n\nFlags:\n%s", Reconcile, c.name, flags.FlagUsages())}, nil
	case err != nil:
		return c, fmt.Errorf("%s: %w; global flags such as --dry-run come before its name", c.name, err)
	case len(rest) > 0:
		return c, fmt.Errorf("%s: unexpected argument %q", c.name, rest[0])
	}
	if err := c.takeGlobals(global, getenv); err != nil {
		return c, err
	}
	c.take(given)
	return c, nil
}

func (c *call) takeGlobals(global values, getenv func(string) string) (err error) {
	c.dryRun, err = strconv.ParseBool(cmp.Or(global.last("dry-run"), "false"))
	if err != nil {
		return fmt.Errorf("DROVER_DRY_RUN is %q, and neither true nor false", global.last("dry-run"))
	}
	c.level, err = parseLevel(cmp.Or(global.last("log-level"), getenv("DROVER_LOG_LEVEL"), "INFO"))
	if err != nil {
		return err
	}
	if config := global.last("config"); config != "" {
		c.flags = append(c.flags, "--config="+config)
	}
	if global["dump-schemas"] != nil {
		c.warnings = append(c.warnings, "--dump-schemas is not provided, so no file is written")
	}
	return nil
}

func (c *call) take(given values) {
	job := roleJob()
	has := func(o option) bool { return given.last(o.name) != "" }
	if needed := job[:len(job)-1]; slices.ContainsFunc(needed, func(o option) bool { return !has(o) }) {
		if slices.ContainsFunc(needed, has) {
			c.warnings = append(c.warnings, "role Jobs are off, since not all four of their flags are given")
		}
		for _, o := range job {
			delete(given, o.name)
		}
	}
	for _, o := range c.options {
		if o.ignored || o.writes && c.dryRun {
			continue
		}
		for _, value := range given[o.name] {
			if o.opposed && value == "false" {
				c.flags = append(c.flags, "--"+o.off)
			} else {
				c.flags = append(c.flags, "--"+o.name+"="+value)
			}
		}
	}
}
