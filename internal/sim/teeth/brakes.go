package main

import "drover/internal/sim/simtest"

// The folders that brakes are cut in, and those of the tests that stand witness.
const (
	planDir      = "internal/upgrade/plan"
	passDir      = "internal/upgrade"
	rulesDir     = "internal/policy/brake/rules"
	simtestDir   = "internal/sim/simtest"
	targetsimDir = "internal/sim/targetsim"
)

// cut is a statement that runs first in a function while its brake is out.
type cut struct{ dir, function, statement string }

func inPlan(function, statement string) cut { return cut{planDir, function, statement} }

// witness is a simulation test, for a brake that the long scenarios seldom or never press.
type witness struct{ dir, test string }

// brake is caught by the soak's checker under a rule, or else by its witness.
type brake struct {
	name string
	rule simtest.Rule
	// firstSeed is where the search begins. It saves time to name one whose scenario presses the brake.
	firstSeed int
	witness   witness
	cuts      []cut
}

func judged(name string, rule simtest.Rule, firstSeed int, cuts ...cut) brake {
	return brake{name: name, rule: rule, firstSeed: firstSeed, cuts: cuts}
}

func witnessed(name, dir, test string, cuts ...cut) brake {
	return brake{name: name, witness: witness{dir, test}, cuts: cuts}
}

func brakes() []brake {
	const allow, none = "return true", "return nil"
	return []brake{
		judged("blocks", simtest.Blocked, 0, inPlan("blocks", `return false, ""`)),
		judged("blocked-channels", simtest.Blocked, 6, inPlan("pass.channelBlocked", "return false")),
		judged("halts", simtest.Halted, 2, inPlan("pass.unhalted", allow)),
		judged("halts-on-failure", simtest.Halted, 10, inPlan("Rollout.noteFailure", "return false")),
		judged("freezes", simtest.Frozen, 8, inPlan("Member.unfrozenAt", allow)),
		judged("frozen-channels", simtest.Frozen, 17, inPlan("pass.channelFrozen", "return false")),
		judged("soak", simtest.Soak, 0, inPlan("pass.hasDays", allow)),
		judged("healthy-soak", simtest.Soak, 29, inPlan("Member.Earning", allow)),
		judged("evidence", simtest.Evidence, 3, inPlan("pass.hasEvidence", allow)),
		judged("stay", simtest.LeftEarly, 0, inPlan("pass.hasStayed", allow)),
		judged("sectors", simtest.SectorOrder, 1, inPlan("pass.sectorsAhead", allow)),
		judged("publishers", simtest.Publisher, 4, inPlan("pass.publishersAhead", allow)),
		judged("mutexes", simtest.Room, 2, inPlan("room.underLimit", `if key.sector == "" { return true }`)),
		judged("mutexes-across-sectors", simtest.Room, 4, inPlan("room.freeElsewhere", allow)),
		judged("limits", simtest.Room, 3, inPlan("room.underLimit", `if key.sector != "" { return true }`)),
		judged("schedule", simtest.Slot, 0, inPlan("pass.slot", "if m.Terms.Window == 0 { return p.soonest(m), true }")),
		judged("window", simtest.Window, 0, inPlan("pass.opening", "return p.now")),
		judged("gates", simtest.Gate, 3, inPlan("pass.gateRequirements", none), inPlan("pass.minorRequirements", none)),
		judged("gate-approvals", simtest.Gate, 24, inPlan("pass.gateRequirements",
			"for _, g := range m.GatesOf(v) { m.Policy.GateApprovals = append(slices.Clip(m.Policy.GateApprovals), g.Label) }")),
		judged("approvals", simtest.Unapproved, 3, inPlan("Member.approvalsNeeded", "return 0")),
		judged("checks-before", simtest.CheckBefore, 0, inPlan("pass.checked", allow)),
		judged("verdicts-before", simtest.CheckBefore, 1, inPlan("Member.checkHolds", none)),
		judged("checks-after", simtest.CheckAfter, 0, inPlan("Rollout.settleProof", none)),
		judged("pre-flight", simtest.Unfit, 3, inPlan("Member.grounded", "return false")),
		judged("health", simtest.Unhealthy, 4, inPlan("Member.healthy", allow)),
		judged("skip", simtest.Skipped, 3, inPlan("Member.Skip", none)),
		judged("target-channels", simtest.BeyondTarget, 0, inPlan("Member.outgrowsChannel",
			"_, minor, ok := SplitChannel(m.Channel); return ok && m.Version.Minor().Compare(minor) >= 0")),
		judged("risks", simtest.Risk, 2, inPlan("pass.riskFree", allow)),
		judged("restrictions", simtest.Restricted, 40, inPlan("Member.unrestricted", allow)),
		judged("pools-first", simtest.PoolOrder, 1, inPlan("Member.LaggingPool", none)),
		judged("busy-clusters", simtest.Room, 2, inPlan("Member.busy", "return false")),
		judged("lifted-expedites", simtest.Lifted, 14, inPlan("Member.lostOrder", "return false")),
		judged("invalid-policies", simtest.HandsOff, 9, inPlan("pass.mayStart", `m.Invalid = ""`)),
		judged("clock", simtest.Clock, 12, cut{passDir, "orgPass.checkClock", none}),
		judged("remembered-rules", simtest.CheckBefore, 0, cut{rulesDir, "Recall", "return nil, nil"}),

		witnessed("suspected-failures", simtestDir, "TestAnUpgradeThatHasJustVanishedHoldsItsVersion", inPlan("pass.unsuspected", allow)),
		witnessed("mistyped-sectors", simtestDir, "TestAClusterWithAMistypedSectorHoldsLaterOnes", inPlan("earlierSectors.addStrays", "return")),
		witnessed("intents", simtestDir, "TestAKillAtAnyPointBooksNothingTwice", inPlan("Member.Settle", "m.Memory.Intents = nil")),
		witnessed("withdrawals", simtestDir, "TestABookingIsWithdrawnWhenItsApprovalIsLifted", inPlan("pass.withdraw", "return")),
		witnessed("unreadable-brakes", simtestDir, "TestOrdersThatCannotBeReadHoldEveryBooking", inPlan("pass.released", "return m.healthy(why)")),
		witnessed("fresh-reads", simtestDir, "TestARememberedIdlePeerPermitsNothing", inPlan("Fact.Recalled", "return f")),
		witnessed("back-off", simtestDir, "TestARefusedMemberFreesItsMutexAndBacksOff", inPlan("Memory.backingOff", "return false")),
		witnessed("target", targetsimDir, "TestClusterAPIClustersArriveAndStop", inPlan("Member.withinTarget", allow)),
		witnessed("graph-risks", targetsimDir, "TestFleetsArriveOverGeneratedHistories", inPlan("Member.RisksOf", none)),
		witnessed("removed-edges", targetsimDir, "TestAnEdgeThatGoesBeforeTheStartIsNotTaken", inPlan("Member.edgeStands", "return")),
		witnessed("dead-ends", targetsimDir, "TestADeadEndIsNotTakenWhileTheWayOnIsFrozen", inPlan("pass.leadsOn", allow)),
		witnessed("ways-in", targetsimDir, "TestACanaryStaysInAMinorThatOthersAreShutOutOf", inPlan("pass.keepsWayIn", allow)),
	}
}
