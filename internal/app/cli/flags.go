package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"drover/internal/lib/problem"
	"drover/internal/lib/timetext"
	"drover/internal/lib/yaml11"
)

// typedOnly marks a flag that no variable sets.
const typedOnly = "typed-only"

// onlyTyped keeps variables that were set for other commands, such as DROVER_SECTOR, from these flags.
func onlyTyped(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		cmd.Flags().Lookup(name).Annotations = map[string][]string{typedOnly: {}}
	}
}

func variableOf(flag string) string { return strings.ToUpper(strings.ReplaceAll(flag, "-", "_")) }

// flagsFromEnv gives each flag that the command line left out the value of its DROVER_<NAME>.
func flagsFromEnv(flags *pflag.FlagSet, getenv func(string) string) error {
	var errs []error
	flags.VisitAll(func(f *pflag.Flag) {
		name := "DROVER_" + variableOf(f.Name)
		if value := getenv(name); value != "" && !f.Changed && f.Name != "help" && f.Annotations[typedOnly] == nil {
			if err := flags.Set(f.Name, value); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", name, err))
			}
		}
	})
	return errors.Join(errs...)
}

// hintAtFlag adds the nearest flag to the complaint about an unknown one.
func hintAtFlag(cmd *cobra.Command, err error) error {
	if args := cmd.Flags().Args(); cmd.HasSubCommands() && len(args) > 0 {
		// The flags were meant for a command that is misspelt.
		return cmd.ValidateArgs(args)
	}
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
	if near, ok := problem.Nearest(unknown.GetSpecifiedName(), names); ok {
		return fmt.Errorf("%w (did you mean --%s?)", err, near)
	}
	return err
}

// complete offers fixed values for a flag in the shell.
func complete(cmd *cobra.Command, flag string, values ...string) {
	completeWith(cmd, flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

func completeWith(cmd *cobra.Command, flag string, offer cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(flag, offer); err != nil {
		panic(err) // Only for a flag that the code did not declare.
	}
}

func completeFolders(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveFilterDirs
}

// choice is a flag that takes one of a few words.
type choice struct {
	value   *string
	allowed []string
}

func (c *choice) String() string { return *c.value }
func (c *choice) Type() string   { return "string" }

func (c *choice) Set(word string) error {
	if !slices.Contains(c.allowed, word) {
		return errors.New("no such value" + problem.Hint(word, c.allowed))
	}
	*c.value = word
	return nil
}

// words is a flag that can be repeated or take a list with commas. With no allowed words it takes any.
type words[T ~string] struct {
	values  *[]T
	allowed []string
}

// wordsFlag declares a words flag, and completes the allowed words.
func wordsFlag[T ~string](cmd *cobra.Command, values *[]T, name, usage string, allowed ...T) {
	w := &words[T]{values: values}
	for _, word := range allowed {
		w.allowed = append(w.allowed, string(word))
	}
	if len(allowed) > 0 {
		usage += ": " + strings.Join(w.allowed, ", ")
	}
	cmd.Flags().Var(w, name, usage+" (repeatable)")
	complete(cmd, name, w.allowed...)
}

func (w *words[T]) String() string { return strings.Trim(fmt.Sprint(*w.values), "[]") }

// Type ends in Slice so that cobra offers the flag again once it is used.
func (w *words[T]) Type() string { return "stringSlice" }

func (w *words[T]) Set(list string) error {
	for word := range strings.SplitSeq(list, ",") {
		word = strings.TrimSpace(word)
		switch {
		case word == "":
			// An unset shell variable must not widen a run to the whole fleet.
			return errors.New("a value is empty")
		case len(w.allowed) > 0 && !slices.Contains(w.allowed, word):
			return errors.New("no such value" + problem.Hint(word, w.allowed))
		}
		*w.values = append(*w.values, T(word))
	}
	return nil
}

// nonEmpty is a flag for which an empty value, as from an unset shell variable, must not mean the default.
type nonEmpty string

func (s *nonEmpty) String() string { return string(*s) }
func (s *nonEmpty) Type() string   { return "string" }

func (s *nonEmpty) Set(text string) error {
	if text == "" {
		return errors.New("the value is empty")
	}
	*s = nonEmpty(text)
	return nil
}

// positive is a flag that takes a whole number from 1 up.
type positive int

func (p *positive) String() string { return strconv.Itoa(int(*p)) }
func (p *positive) Type() string   { return "int" }

func (p *positive) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return errors.New("want a whole number, 1 or more")
	}
	*p = positive(n)
	return nil
}

// instant is a flag that takes a time; without a zone, it is UTC.
type instant time.Time

func (i *instant) Type() string { return "time" }

func (i *instant) String() string {
	at := time.Time(*i)
	if at.IsZero() {
		return ""
	}
	return at.Format(time.RFC3339)
}

func (i *instant) Set(text string) error {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02 15:04 UTC", "2006-01-02 15:04", time.DateTime, time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			*i = instant(t.UTC())
			return nil
		}
	}
	return errors.New("want a time such as 2026-03-03T09:30:00Z, or a date")
}

// span is a flag that takes a duration, with d for days.
type span time.Duration

func (s *span) Type() string { return "duration" }

func (s *span) String() string {
	if *s == 0 {
		return ""
	}
	return timetext.Span(time.Duration(*s))
}

func (s *span) Set(text string) error {
	d, err := yaml11.ParseDuration(text)
	if err != nil || d < 0 {
		return errors.New("want a duration such as 90m, 12h or 2d")
	}
	*s = span(d)
	return nil
}

// moment is a flag that takes a time, or a distance from now.
type moment struct {
	instant
	away *span
}

func (m *moment) Set(text string) error {
	m.away = new(span)
	if m.away.Set(text) == nil {
		return nil
	}
	m.away = nil
	if m.instant.Set(text) != nil {
		return errors.New("want a time such as 2026-03-03T09:30:00Z, a date, or a duration such as 12h")
	}
	return nil
}

// after takes a duration to lie ahead. It returns the zero time if the flag is not set.
func (m *moment) after(now time.Time) time.Time {
	if m.away == nil {
		return time.Time(m.instant)
	}
	return now.UTC().Add(time.Duration(*m.away)).Truncate(time.Second)
}

// before takes a duration to lie behind.
func (m *moment) before(now time.Time) time.Time {
	if m.away == nil {
		return time.Time(m.instant)
	}
	return now.UTC().Add(-time.Duration(*m.away))
}
