package openshiftsim

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"drover/internal/sim/kubesim"
)

type clusterVersionJSON struct {
	kubesim.Type
	Metadata kubesim.Meta `json:"metadata"`
	Spec     struct {
		Channel       string      `json:"channel,omitempty"`
		ClusterID     string      `json:"clusterID"`
		DesiredUpdate *updateJSON `json:"desiredUpdate,omitempty"`
	} `json:"spec"`
	Status struct {
		Available          []releaseJSON      `json:"availableUpdates"`
		Conditional        []conditionalJSON  `json:"conditionalUpdates,omitempty"`
		Conditions         kubesim.Conditions `json:"conditions"`
		Desired            releaseJSON        `json:"desired"`
		History            []historyJSON      `json:"history"`
		ObservedGeneration int                `json:"observedGeneration"`
	} `json:"status"`
}

type updateJSON struct {
	Version      string `json:"version,omitempty"`
	Image        string `json:"image,omitempty"`
	Force        bool   `json:"force"`
	Architecture string `json:"architecture,omitempty"`
}

type releaseJSON struct {
	Version  string   `json:"version"`
	Image    string   `json:"image"`
	Channels []string `json:"channels,omitempty"`
}

type conditionalJSON struct {
	Release    releaseJSON        `json:"release"`
	Risks      []riskJSON         `json:"risks"`
	Conditions kubesim.Conditions `json:"conditions"`
}

type riskJSON struct {
	Name    string `json:"name"`
	Message string `json:"message"`
	URL     string `json:"url"`
}

type historyJSON struct {
	State          string  `json:"state"`
	Version        string  `json:"version"`
	Image          string  `json:"image"`
	StartedTime    string  `json:"startedTime"`
	CompletionTime *string `json:"completionTime"`
}

// Image returns the image of a release.
func Image(release string) string {
	return fmt.Sprintf("registry.invalid/ocp-release@sha256:%x", sha256.Sum256([]byte(release)))
}

func updateTo(release string) *updateJSON {
	if release == "" {
		return nil
	}
	return &updateJSON{Version: release, Image: Image(release)}
}

func newHistory(release string, at time.Time) historyJSON {
	return historyJSON{State: "Partial", Version: release, Image: Image(release), StartedTime: kubesim.Stamp(at)}
}

func (h *historyJSON) complete(at time.Time) {
	stamp := kubesim.Stamp(at)
	h.State, h.CompletionTime = "Completed", &stamp
}

// clusterVersion is the Sim as that object.
type clusterVersion struct{ *Sim }

// clusterVersions first takes in the changes of the update graph.
func (s *Sim) clusterVersions() []kubesim.Object {
	offers, _ := s.world.Offers(s.offersFrom, s.now.Channel)
	_, channels := s.world.Offers(s.history[0].Version, s.now.Channel)
	risks := s.world.Risks(s.offersFrom, s.now.Channel)
	if !slices.Equal(offers, s.offers) || !slices.Equal(channels, s.channels) || !maps.EqualFunc(risks, s.offerRisks, slices.Equal) {
		s.offers, s.channels, s.offerRisks = offers, channels, risks
		s.changed()
	}
	return []kubesim.Object{clusterVersion{s}}
}

func (s clusterVersion) Meta() *kubesim.Meta { return &s.meta }

func (s clusterVersion) JSON(t kubesim.Type) []byte {
	if s.rendered != nil {
		return s.rendered
	}
	v := clusterVersionJSON{Type: t, Metadata: s.meta}
	v.Spec.Channel, v.Spec.ClusterID, v.Spec.DesiredUpdate = s.now.Channel, s.now.ID, s.desired
	v.Status.Conditions, v.Status.History, v.Status.ObservedGeneration = s.conditions, s.history, s.observed
	v.Status.Desired = s.release(s.history[0].Version)
	if s.now.Installing {
		v.Status.History = []historyJSON{newHistory(s.now.Version, s.world.Now())}
	}
	if !s.now.NoUpdates {
		v.Status.Available, v.Status.Conditional = s.updates()
	}
	s.rendered = kubesim.Encode(v)
	return s.rendered
}

func (s *Sim) release(name string) releaseJSON {
	_, channels := s.world.Offers(name, s.now.Channel)
	return releaseJSON{name, Image(name), channels}
}

func (s *Sim) updates() (available []releaseJSON, conditional []conditionalJSON) {
	// Starting in the middle catches a client that takes either end for the newest.
	middle := len(s.offers) / 2
	for _, name := range slices.Concat(s.offers[middle:], s.offers[:middle]) {
		release := s.release(name)
		if update := s.conditional(release); len(update.Risks) > 0 {
			conditional = append(conditional, update)
		}
		if len(s.risksAgainst(name)) == 0 {
			available = append(available, release)
		}
	}
	return available, conditional
}

func (s *Sim) conditional(release releaseJSON) conditionalJSON {
	update := conditionalJSON{Release: release}
	recommended := condition("Recommended", true, "NotExposedToRisks", "The update is recommended.")
	for _, r := range s.exposures(release.Version) {
		risk := riskJSON{r.Name, r.Message, r.URL}
		update.Risks = append(update.Risks, risk)
		switch {
		case r.found == Exposed:
			recommended = condition("Recommended", false, r.Name, risk.Message+" "+risk.URL)
		case r.found == ExposureUnknown && recommended.Status == kubesim.True:
			recommended.Status, recommended.Reason = kubesim.Unknown, "EvaluationFailed"
			recommended.Message = "Could not evaluate exposure to update risk " + r.Name
		}
	}
	update.Conditions.Set(s.world.Now(), recommended)
	return update
}

func (s *Sim) patchClusterVersion(w *kubesim.Write) *kubesim.Reply {
	var next clusterVersionJSON
	if refusal := w.Decode(&next); refusal != nil {
		return refusal
	}
	want := next.Spec.DesiredUpdate
	asks := (want == nil) != (s.desired == nil) || want != nil && *want != *s.desired
	switch {
	case next.Spec.ClusterID != s.now.ID:
		return kubesim.Refuse(http.StatusUnprocessableEntity, "spec.clusterID must not be changed")
	case want != nil && want.Version == "":
		return kubesim.Refuse(http.StatusUnprocessableEntity, "spec.desiredUpdate needs a version")
	case w.DryRun:
		return nil
	}
	w.Forbid(!w.Guarded, "the patch has no resourceVersion")
	w.Forbid(s.now.Hosted || s.now.Managed, "the cluster is hosted, or managed by OCM")
	w.Forbid(!slices.Contains(s.channels, next.Spec.Channel), "the cluster does not list channel %q", next.Spec.Channel)
	w.Then = s.reconcile
	if asks {
		s.judgeRequest(w, want)
		w.Then = s.ask(want, kubesim.User)
	}
	s.switchChannel(next.Spec.Channel, kubesim.User)
	s.meta.Labels, s.meta.Annotations = next.Metadata.Labels, next.Metadata.Annotations
	s.changed()
	return nil
}

func (s *Sim) judgeRequest(w *kubesim.Write, want *updateJSON) {
	w.Forbid(s.waiting != nil && s.waiting.client != kubesim.User, "the patch replaces someone else's request for %s", s.now.Request)
	w.Forbid(s.running != nil || s.now.Installing, "the cluster is on its way to %s", s.history[0].Version)
	if want == nil {
		return
	}
	from, to := parsed(s.now.Version), parsed(want.Version)
	offered := slices.Contains(s.offers, want.Version) && !s.now.NoUpdates
	w.Forbid(want.Force, "the request is forced")
	w.Forbid(want.Image != Image(want.Version), "the request lacks the image of %s", want.Version)
	w.Forbid(!from.Less(to), "%s is not above %s", want.Version, from)
	w.Forbid(from.Minor().X == to.Minor().X && to.Minor().Y > from.Minor().Y+1, "%s is more than one minor above %s", to, from)
	w.Forbid(!offered, "%s is not offered", want.Version)
	w.Forbid(s.isMinor(want.Version) && s.conditions.Get("Upgradeable").Status == kubesim.False, "%s is a new minor, and Upgradeable is False", to)
}

const acksName = "admin-acks"

func (s *Sim) configMaps() []kubesim.Object {
	gates, acks := map[string]string{}, map[string]string{}
	for _, key := range s.now.AdminGates {
		gates[key] = gateMessage(key)
	}
	for _, key := range s.now.Acks {
		acks[key] = "true"
	}
	return kubesim.Sort([]kubesim.Object{
		&kubesim.Plain{Metadata: kubesim.Meta{Namespace: "openshift-config-managed", Name: "admin-gates"}, Data: gates},
		&kubesim.Plain{Metadata: kubesim.Meta{Namespace: "openshift-config", Name: acksName, ResourceVersion: fmt.Sprint(s.ackRevision + 1)}, Data: acks},
	})
}

func (s *Sim) patchConfigMap(w *kubesim.Write) *kubesim.Reply {
	if w.Object.Meta().Name != acksName {
		return kubesim.Refuse(http.StatusForbidden, "only %s may be patched", acksName)
	}
	var next kubesim.Plain
	if refusal := w.Decode(&next); refusal != nil || w.DryRun {
		return refusal
	}
	acks := slices.DeleteFunc(slices.Clone(s.now.Acks), func(key string) bool { return next.Data[key] != "true" })
	w.Forbid(len(acks) < len(s.now.Acks), "the patch takes back an acknowledgement")
	kept := len(acks)
	for key, value := range next.Data {
		if value == "true" && !slices.Contains(acks, key) {
			w.Forbid(!slices.Contains(s.now.AdminGates, key) || !s.gateApplies(key), "%s is not a gate of the running minor", key)
			acks = append(acks, key)
		}
	}
	slices.SortFunc(acks[kept:], strings.Compare)
	s.acknowledge(acks, kubesim.User)
	return nil
}
