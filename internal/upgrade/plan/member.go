package plan

import (
	"slices"
	"strings"
	"time"

	"drover/internal/lib/version"
	"drover/internal/policy/brake"
)

// Identity says which cluster a member is, and describes it. No decision turns on it, but for the order of turns.
type Identity struct {
	// ID is the cluster's own. It is empty for a fleet's entry that has never been read.
	ID, Name string
	// ShortName is a Cluster API cluster's name without its namespace, where no other in the fleet has that.
	ShortName string
	// Unread is set where its entry could not be read, so that all that is known of it is remembered.
	Unread bool
	// Entry is the key of the fleet's entry that it comes from.
	Entry string
	// ExternalID is the id that the cluster reports itself by, and Product and ChannelGroup are for metrics.
	ExternalID, Product, ChannelGroup string
	// HostedProduct is set for a hosted cluster, also in the rollout of one of its add-ons.
	HostedProduct bool
	// EndOfLife is that of its minor; zero if unknown.
	EndOfLife time.Time
}

// Member is a cluster in a rollout. In an add-on's rollout, its versions and
// upgrades are the add-on's.
type Member struct {
	Identity
	Traits Traits
	// Broken is the cluster's state where that is not ready.
	Broken string
	// Asleep says why a sleeper takes no part.
	Asleep string
	// Invalid says what is wrong with its policy.
	Invalid string
	Policy  Policy
	// ApprovalsUnknown says why the policy's gate approvals could not be read.
	ApprovalsUnknown string
	// Hosted is set where its control plane and each node pool are booked apart.
	Hosted bool
	// NeedsRoles is set where its cloud roles are upgraded before each booking.
	NeedsRoles bool
	// Version is the control plane's; zero if unknown.
	Version version.Version
	// Available are the versions one hop away, oldest first.
	Available []version.Version
	// Risks are those of the available versions that are not recommended for it.
	Risks []Risk
	// Unexposed are the available versions with known risks that the cluster itself has found not to apply.
	Unexposed []version.Version
	Graph     Graph
	// Catalogue has the further versions that its provider knows of, for a forecast.
	Catalogue []version.Version
	// OffersUnknown says why it is not known what it is offered.
	OffersUnknown string
	Channel       string
	// Restrictions are what its provider's list shows to be in the way of an upgrade.
	Restrictions []Restriction
	// Findings are what a closer look shows to be in the way; asked only with Traits.Inspects.
	Findings Fact[[]Hold]
	// Preflight is asked only where HasPreflight, and never carried to another pass.
	Preflight Fact[[]Fault]
	// Unaccepted says how it differs from the cluster that its entry led to before, until a person accepts that.
	Unaccepted string
	// Unhealthy are the enforced health errors, which stop its soak.
	Unhealthy []string
	// Alerts are its critical alerts, enforced or not.
	Alerts Fact[[]string]
	// Reporting is whether it sends telemetry; asked only where a rule needs that.
	Reporting Fact[bool]
	// Terms are what rules and orders say about it; see Bind.
	Terms brake.Terms

	// Pools are sorted by id; only those of a hosted cluster are booked.
	Pools Fact[[]Pool]
	// Upgrades are all that are listed, on the cluster and on its pools.
	Upgrades Fact[[]Upgrade]
	// Gates are those that apply to it, of any minor.
	Gates Fact[[]Gate]
	// Agreed are the ids of the gates that are agreed to.
	Agreed Fact[[]string]
	// Channels are those that its version can switch to.
	Channels Fact[[]string]
	// Roles are its role jobs; not asked where there is no cluster to run them on.
	Roles Fact[[]RoleJob]

	// Checked are the versions for which this pass has asked the checks before an upgrade.
	Checked []version.Version

	Memory Memory
	// Doubted is set for the rest of a pass in which OCM first refused its booking:
	// the cause may be a booking by someone else that no list shows yet.
	Doubted bool
	// StandsFor is set only in a forecast, on a member that takes no turn and stands for so many like it.
	StandsFor int
}

// count is how many clusters the member counts as.
func (m *Member) count() int { return max(m.StandsFor, 1) }

// Pool is a node pool of a hosted cluster.
type Pool struct {
	ID      string
	Version version.Version
	// Available are the versions one hop away, oldest first.
	Available []version.Version
	// Paused is set where it does not follow the control plane until someone lets it.
	Paused bool
}

// Running returns the lowest version among the control plane and the pools;
// zero if that is not known.
func (m *Member) Running() version.Version {
	if (m.Hosted && !m.Pools.Read() || m.Pools.Failed()) && m.Asleep == "" || m.Unaccepted != "" {
		return version.Version{}
	}
	lowest := m.Version
	for _, pool := range m.Pools.Value {
		lowest = version.Min(lowest, pool.Version)
	}
	return lowest
}

// LaggingPool returns the first pool that is below the control plane and is booked apart, if any.
func (m *Member) LaggingPool() *Pool {
	if !m.Hosted {
		return nil
	}
	for i := range m.Pools.Value {
		if pool := &m.Pools.Value[i]; pool.Version.Less(m.Version) {
			return pool
		}
	}
	return nil
}

// VersionOf returns the version of a pool, or of the cluster for "".
func (m *Member) VersionOf(pool string) version.Version {
	if pool == "" {
		return m.Version
	}
	if i := slices.IndexFunc(m.Pools.Value, func(p Pool) bool { return p.ID == pool }); i >= 0 {
		return m.Pools.Value[i].Version
	}
	return version.Version{}
}

// Behind reports whether the member has anywhere to go.
func (m *Member) Behind() bool { return len(m.Available) > 0 || m.LaggingPool() != nil }

// EntersMinor reports whether the member is offered a version of another minor.
func (m *Member) EntersMinor() bool {
	return len(m.Available) > 0 && m.Available[len(m.Available)-1].Minor() != m.Version.Minor()
}

// Earning reports whether the member's time on its version counts as soak.
func (m *Member) Earning() bool {
	return m.Broken == "" && len(m.Unhealthy) == 0 && !m.Version.IsZero() && m.Unaccepted == "" &&
		!slices.ContainsFunc(m.Restrictions, func(r Restriction) bool { return r.StopsSoak })
}

// unreadable says why it is not known whether the member is upgrading.
func (m *Member) unreadable() string {
	if m.Pools.Failed() {
		return m.Pools.Failure
	}
	if m.Roles.Failed() {
		return m.Roles.Failure
	}
	return m.Upgrades.Failure
}

// busy reports whether the member keeps its mutexes.
func (m *Member) busy(now time.Time) bool {
	return m.engaged(now) || m.Memory.Proof.open() && m.Skip(now) == nil
}

// engaged reports whether the member is upgrading, booked, or might be either. A skip takes away only the doubt.
func (m *Member) engaged(now time.Time) bool {
	if len(m.Upgrades.Value) > 0 || m.Doubted || m.Memory.occupied(now) || slices.ContainsFunc(m.Restrictions, func(r Restriction) bool { return r.Busy }) {
		return true
	}
	return (m.unreadable() != "" || m.Unaccepted != "") && m.Skip(now) == nil
}

// hasWorkload ignores letter case. It also holds for a member whose workloads
// could not be read: it might have any of them.
func (m *Member) hasWorkload(name string) bool {
	return len(m.Policy.Workloads) == 0 || slices.ContainsFunc(m.Policy.Workloads, func(w string) bool { return strings.EqualFold(w, name) })
}
