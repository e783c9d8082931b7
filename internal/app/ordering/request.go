package ordering

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"drover/internal/lib/problem"
	"drover/internal/lib/timetext"
	"drover/internal/lib/version"
	"drover/internal/policy/brake"
)

// MaxReason keeps the orders small, as every write reads them.
const MaxReason = 4096

// Request is an order as a person gives it.
type Request struct {
	Kind  brake.OrderKind `json:"kind"`
	Match brake.Selector  `json:"match"`
	// Version is as it was typed. That of an approval may be a minor, such as 4.17.
	Version string `json:"version,omitempty"`
	Addon   string `json:"addon,omitempty"`
	// Until is zero for an order that lasts until it is lifted.
	Until time.Time `json:"until,omitzero"`

	// These three are for an expedite.
	SoakSeconds    int64 `json:"soakSeconds,omitempty"`
	Now            bool  `json:"now,omitempty"`
	ThroughFreezes bool  `json:"throughFreezes,omitempty"`
	// These two are for a freeze.
	MinorOnly bool       `json:"minorOnly,omitempty"`
	Covers    brake.Jobs `json:"covers,omitempty"`

	By     string `json:"by"`
	Reason string `json:"reason,omitempty"`
	// DryRun stores nothing, and tells what the order would change.
	DryRun bool `json:"dryRun,omitempty"`
	// Key, if set, makes a repeat of this very request store nothing more.
	Key string `json:"-"`
}

// LiftRequest asks to take an order back.
type LiftRequest struct {
	ID     string `json:"id"`
	By     string `json:"by"`
	Reason string `json:"reason,omitempty"`
	DryRun bool   `json:"dryRun,omitempty"`
	Key    string `json:"-"`
}

// receiptKey ties a caller's key to who asks and to what, so that another request under the same key is not taken for a repeat.
func receiptKey(key string, request any) string {
	if key == "" {
		return ""
	}
	// A request always encodes.
	asked, _ := json.Marshal(request)
	sum := sha256.Sum256(append(asked, key...))
	return hex.EncodeToString(sum[:16])
}

// order returns the order that is asked for at this time, or an error of usage.
func (r Request) order(now time.Time) (brake.Order, error) {
	order := brake.Order{
		Kind: r.Kind, Match: r.Match, Addon: r.Addon, Until: r.Until.UTC(),
		SoakSeconds: r.SoakSeconds, Now: r.Now, ThroughFreezes: r.ThroughFreezes, MinorOnly: r.MinorOnly, Covers: r.Covers,
		By: strings.TrimSpace(r.By), Reason: strings.TrimSpace(r.Reason), At: now.UTC(),
	}
	if err := r.checkFields(); err != nil {
		return order, problem.Usagef("%w", err)
	}
	if err := r.setRelease(&order); err != nil {
		return order, problem.Usagef("%w", err)
	}
	if order.Expired(order.At) {
		return order, problem.Usagef("--until is %s, which has passed", timetext.When(order.Until))
	}
	if err := order.Check(); err != nil {
		return order, problem.Usagef("the order cannot be given: %w", err)
	}
	return order, nil
}

// checkFields refuses what is blank, and what an order of this kind would ignore.
func (r Request) checkFields() error {
	blank := func(text string) bool { return strings.TrimSpace(text) == "" }
	switch {
	case blank(r.Reason) && (r.Reason != "" || r.Kind != brake.OrderResume):
		return errors.New("--reason is blank")
	case len(r.Reason) > MaxReason:
		return fmt.Errorf("--reason has more than %d bytes", MaxReason)
	case blank(r.By):
		return errors.New("--by is blank")
	case r.Kind != brake.OrderExpedite && (r.Now || r.ThroughFreezes || r.SoakSeconds != 0):
		return errors.New("only an expedite takes --soak, --now or --through-freezes")
	case r.Kind != brake.OrderFreeze && (r.MinorOnly || len(r.Covers) > 0):
		return errors.New("only a freeze takes --minor-only or --covers")
	case !r.Kind.HasVersion() && (r.Version != "" || r.Addon != ""):
		return errors.New("this order takes no version or add-on")
	case !r.Kind.Expires() && !r.Until.IsZero():
		return errors.New("this order takes no --until")
	}
	m := r.Match
	if slices.ContainsFunc(m.Clusters, blank) {
		return errors.New("a cluster's name is blank")
	}
	if slices.ContainsFunc(slices.Concat(m.Orgs, m.Sectors, m.Workloads, m.Environments, m.SaasFiles), blank) {
		return errors.New("a selector's name is blank")
	}
	return nil
}

func (r Request) setRelease(order *brake.Order) (err error) {
	text := version.Plain(r.Version)
	_, isMinor := version.ParseMinor(text)
	switch {
	case !r.Kind.HasVersion():
	case isMinor && r.Kind == brake.OrderApprove:
		order.Minor = text
	default:
		order.Version, err = version.Parse(text)
	}
	if err != nil && r.Kind == brake.OrderApprove {
		return errors.New(err.Error() + ", or a minor such as 4.17")
	}
	return err
}
