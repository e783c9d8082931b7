package openshiftsim

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"drover/internal/sim/kubesim"
)

func condition(kind string, holds bool, reason, message string) kubesim.Condition {
	return kubesim.Condition{Type: kind, Status: kubesim.Is(holds), Reason: reason, Message: message}
}

// describe brings the ClusterVersion's conditions up to date.
func (s *Sim) describe(now time.Time) {
	var refusal kubesim.Condition
	if s.waiting != nil && s.waiting.noticed {
		refusal = s.refusal()
	}
	heading := s.history[0]
	accepted := condition("ReleaseAccepted", true, "PayloadLoaded", fmt.Sprintf("Payload loaded version=%q image=%q", heading.Version, heading.Image))
	if refusal.Type == accepted.Type {
		accepted = refusal
	}
	s.conditions.Set(now, accepted)
	s.conditions.Set(now, condition("Available", !s.now.Installing, "", "Done applying "+s.now.Version))
	s.conditions.Set(now, s.failing())
	s.conditions.Set(now, s.progressing(refusal))
	s.conditions.Set(now, s.retrieved())
	s.setIf(now, refusal.Type == "Invalid", "Invalid", refusal)
	upgradeable := s.upgradeable()
	s.setIf(now, upgradeable.Type != "", "Upgradeable", upgradeable)
	s.changed()
}

func (s *Sim) setIf(now time.Time, present bool, kind string, c kubesim.Condition) {
	if present {
		s.conditions.Set(now, c)
	} else {
		s.conditions.Remove(kind)
	}
}

func (s *Sim) failing() kubesim.Condition {
	if operator := s.failingOperator(); operator != "" {
		return condition("Failing", true, "ClusterOperatorNotAvailable", "Cluster operator "+operator+" is not available")
	}
	return condition("Failing", false, "", "")
}

func (s *Sim) progressing(refusal kubesim.Condition) kubesim.Condition {
	const kind = "Progressing"
	moving, release, operator := s.running != nil || s.now.Installing, s.history[0].Version, s.failingOperator()
	cause := release + ": the cluster operator " + operator + " is not available"
	switch {
	case refusal.Type == "Invalid":
		return condition(kind, moving, refusal.Reason, "Stopped at "+release+": the cluster version is invalid")
	case operator != "" && moving:
		return condition(kind, true, "ClusterOperatorNotAvailable", "Unable to apply "+cause)
	case operator != "":
		return condition(kind, false, "ClusterOperatorNotAvailable", "Error while reconciling "+cause)
	case moving:
		return condition(kind, true, "ClusterOperatorUpdating", "Working towards "+release+": 4 of 7 done (57% complete), waiting on "+troubledOperator)
	}
	return condition(kind, false, "", "Cluster version is "+release)
}

func (s *Sim) retrieved() kubesim.Condition {
	if s.now.NoUpdates {
		return condition("RetrievedUpdates", false, "ResponseFailed", "Unable to retrieve available updates: unexpected HTTP status: 503 Service Unavailable")
	}
	return condition("RetrievedUpdates", true, "", "")
}

// upgradeable returns Upgradeable=False, or the zero condition: the operator leaves it out when nothing blocks.
func (s *Sim) upgradeable() kubesim.Condition {
	var reason string
	var messages []string
	block := func(why, message string) { reason, messages = why, append(messages, message) }
	if s.running != nil {
		block("ClusterVersionUpdating", "An update is already in progress and the details are in the Progressing condition.")
	}
	for _, key := range s.now.AdminGates {
		if s.gateApplies(key) && !slices.Contains(s.counted, key) {
			block("AdminAckRequired", gateMessage(key))
		}
	}
	if s.now.NotUpgradeable != "" {
		block("ClusterOperatorsNotUpgradeable", s.now.NotUpgradeable)
	}
	switch len(messages) {
	case 0:
		return kubesim.Condition{}
	case 1:
		return condition("Upgradeable", false, reason, messages[0])
	}
	return condition("Upgradeable", false, "MultipleReasons",
		"Cluster should not be upgraded between minor or major versions for multiple reasons:\n* "+strings.Join(messages, "\n* "))
}

func (s *Sim) gateApplies(key string) bool {
	return strings.HasPrefix(key, "ack-"+parsed(s.now.Version).Minor().String()+"-")
}

func gateMessage(key string) string {
	return "An administrator must acknowledge " + key + " before the next minor."
}

func (s *Sim) isMinor(release string) bool {
	return parsed(release).Minor() != parsed(s.now.Version).Minor()
}

// refusal returns why the operator does not take the waiting request, or the zero condition.
func (s *Sim) refusal() kubesim.Condition {
	want := s.desired
	payload := fmt.Sprintf("version=%q image=%q", want.Version, want.Image)
	precondition := func(name, reason, message string) kubesim.Condition {
		return condition("ReleaseAccepted", false, "PreconditionChecks",
			fmt.Sprintf("Preconditions failed for payload loaded %s: Precondition %q failed because of %q: %s", payload, name, reason, message))
	}
	offers, _ := s.world.Offers(s.offersFrom, s.now.Channel)
	upgradeable := s.upgradeable()
	switch {
	case want.Image == "" && !slices.Contains(offers, want.Version):
		return condition("Invalid", true, "InvalidClusterVersion", fmt.Sprintf("The cluster version is invalid: spec.desiredUpdate.version: "+
			"Invalid value: %q: when image is empty the update must be an available update", want.Version))
	case want.Image != "" && want.Image != Image(want.Version):
		return condition("ReleaseAccepted", false, "VerifyPayloadVersion", "Verifying payload failed "+payload+" failure=the image holds another release")
	case want.Force:
	case slices.Contains(s.now.Unsigned, want.Version):
		return condition("ReleaseAccepted", false, "RetrievePayload", "Retrieving payload failed "+payload+" failure=The update cannot be verified")
	case parsed(want.Version).Less(parsed(s.now.Version)):
		return precondition("ClusterVersionRollback", "LowDesiredVersion", want.Version+" is less than the current target "+s.now.Version)
	case s.isMinor(want.Version) && upgradeable.Type != "":
		return precondition("ClusterVersionUpgradeable", upgradeable.Reason, upgradeable.Message)
	}
	return kubesim.Condition{}
}
