package demo

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"drover/internal/lib/problem"
	"drover/internal/lib/timetext"
	"drover/internal/lib/version"
	"drover/internal/lib/yaml11"
	"drover/internal/policy/brake"
	"drover/internal/sim/ocmsim"
	"drover/internal/upgrade/plan"
)

// maxScripted is how many orders, and how many results of checks, a file may have. Each order costs passes of its own.
const maxScripted = 1000

// Script is what people order and what checks say during a rehearsal.
type Script struct {
	orders []scriptedOrder
	checks []scriptedCheck
}

// Empty reports whether nothing is scripted.
func (s Script) Empty() bool { return len(s.orders)+len(s.checks) == 0 }

type scriptedOrder struct {
	brake.Order
	pos problem.Pos
	// lift is zero for an order that is not lifted.
	lift time.Time
}

type writtenOrder struct {
	At             time.Time     `yaml:"at,required"`
	Kind           string        `yaml:"kind,required"`
	Version        string        `yaml:"version"`
	Addon          string        `yaml:"addon"`
	Org            string        `yaml:"org"`
	Sector         string        `yaml:"sector"`
	Workload       string        `yaml:"workload"`
	Cluster        string        `yaml:"cluster"`
	Until          time.Time     `yaml:"until"`
	Lift           time.Time     `yaml:"lift"`
	By             string        `yaml:"by"`
	Reason         string        `yaml:"reason"`
	Soak           time.Duration `yaml:"soak"`
	Now            bool          `yaml:"now"`
	ThroughFreezes bool          `yaml:"throughFreezes"`
	MinorOnly      bool          `yaml:"minorOnly"`
}

type scriptedCheck struct {
	pos     problem.Pos
	Name    string    `yaml:"name,required"`
	Result  string    `yaml:"result,required"`
	Cluster string    `yaml:"cluster"`
	Version string    `yaml:"version"`
	From    time.Time `yaml:"from"`
	Until   time.Time `yaml:"until"`
	Message string    `yaml:"message"`
}

// ParseFile reads the simulator's file, with the script of a rehearsal in it.
func ParseFile(filename string, data []byte) (ocmsim.Fleet, Script, error) {
	var file struct {
		ocmsim.Fleet
		Orders []yaml11.Located[writtenOrder]  `yaml:"orders"`
		Checks []yaml11.Located[scriptedCheck] `yaml:"checks"`
	}
	if err := ocmsim.DecodeFleet(filename, data, &file, &file.Fleet); err != nil {
		return ocmsim.Fleet{}, Script{}, err
	}
	if max(len(file.Orders), len(file.Checks)) > maxScripted {
		return ocmsim.Fleet{}, Script{}, problem.New(problem.Pos{File: filename}, "", "it may have at most %d orders, and as many checks", maxScripted)
	}

	var script Script
	var mistakes []error
	for _, w := range file.Orders {
		order, err := w.Value.order()
		if err != nil {
			mistakes = append(mistakes, problem.New(w.Pos, "order", "%v", err))
		}
		script.orders = append(script.orders, scriptedOrder{order, w.Pos, w.Value.Lift})
	}
	for _, w := range file.Checks {
		w.Value.pos = w.Pos
		if err := w.Value.validate(); err != nil {
			mistakes = append(mistakes, problem.New(w.Pos, "check "+w.Value.Name, "%v", err))
		}
		script.checks = append(script.checks, w.Value)
	}
	return file.Fleet, script, errors.Join(mistakes...)
}

func (w writtenOrder) order() (o brake.Order, err error) {
	o = brake.Order{
		Kind: brake.OrderKind(w.Kind), At: w.At, Until: w.Until, Addon: w.Addon, By: cmp.Or(w.By, "rehearsal"), Reason: cmp.Or(w.Reason, "scripted"),
		Match:       brake.Selector{Orgs: listOf(w.Org), Sectors: listOf(w.Sector), Workloads: listOf(w.Workload), Clusters: listOf(w.Cluster)},
		SoakSeconds: int64(w.Soak.Seconds()), Now: w.Now, ThroughFreezes: w.ThroughFreezes, MinorOnly: w.MinorOnly,
	}
	if _, isMinor := version.ParseMinor(w.Version); isMinor && strings.Count(w.Version, ".") == 1 {
		o.Minor = w.Version
	} else if w.Version != "" {
		o.Version, err = version.Parse(w.Version)
	}
	return o, cmp.Or(w.validate(), err, o.Check())
}

func listOf(name string) []string {
	if name == "" {
		return nil
	}
	return []string{name}
}

// validate refuses what the order's command has no flag for, since the order would silently do something else.
func (w writtenOrder) validate() error {
	kinds := []string{"accept", "approve", "expedite", "freeze", "halt", "resume", "skip"}
	is := func(kinds ...string) bool { return slices.Contains(kinds, w.Kind) }
	switch {
	case is("lift"):
		return errors.New("to lift an order, give that order the time in its field lift")
	case !is(kinds...):
		return errors.New("there is no kind " + w.Kind + problem.Hint(w.Kind, kinds))
	case (w.Version != "" || w.Addon != "") && is("accept", "freeze", "skip"):
		return errors.New(w.Kind + " takes no version and no addon")
	case (w.Now || w.ThroughFreezes || w.Soak != 0) && !is("expedite"):
		return errors.New("soak, now and throughFreezes go with expedite")
	case w.MinorOnly && !is("freeze"):
		return errors.New("minorOnly goes with freeze")
	case w.Until.IsZero() && is("expedite", "skip"):
		return errors.New(w.Kind + " needs until")
	case !w.Until.IsZero() && is("accept", "halt", "resume"):
		return errors.New(w.Kind + " takes no until")
	case !w.Until.IsZero() && !w.Until.After(w.At):
		return errors.New("until must be after " + timetext.When(w.At) + ", when it is given")
	case !w.Lift.IsZero() && !w.Lift.After(w.At):
		return errors.New("lift must be after " + timetext.When(w.At) + ", when it is given")
	}
	return nil
}

func (c scriptedCheck) validate() error {
	results := []string{string(plan.Pass), string(plan.Fail), string(plan.Pending), string(plan.Unanswered)}
	switch {
	case !slices.Contains(results, c.Result):
		return errors.New("there is no result " + c.Result + problem.Hint(c.Result, results))
	case !c.Until.IsZero() && !c.Until.After(c.From):
		return errors.New("until must be after from")
	case c.Version != "":
		_, err := version.Parse(c.Version)
		return err
	}
	return nil
}

// answers reports whether the entry is about a question that is asked at this time.
func (c scriptedCheck) answers(q plan.Question, at time.Time) bool {
	v, _ := version.Parse(c.Version)
	cluster := c.Cluster == "" || slices.Contains([]string{q.Member.Name, q.Member.ShortName, q.Member.ID}, c.Cluster)
	due := !at.Before(c.From) && (c.Until.IsZero() || at.Before(c.Until))
	return c.Name == q.Check.Name && cluster && due && (c.Version == "" || v.Equal(q.Version))
}
