package plan

import (
	"iter"
	"slices"

	"drover/internal/delivery/manifest"
)

// needs yields what the wanted Deployments cannot start without.
func (ns Namespace) needs() iter.Seq2[Wanted, manifest.Use] {
	return func(yield func(Wanted, manifest.Use) bool) {
		for _, w := range ns.Wanted {
			if w.Kind() != "Deployment" && w.Kind() != "DeploymentConfig" {
				continue
			}
			for _, use := range w.Uses() {
				if !use.Optional && !ns.certifies(use) && !yield(w, use) {
					return
				}
			}
		}
	}
}

// certifies reports a Secret that OpenShift makes for a wanted Service.
func (ns Namespace) certifies(use manifest.Use) bool {
	return use.Kind == "Secret" && slices.ContainsFunc(ns.Wanted, func(w Wanted) bool {
		return w.Is("Service") && (w.Annotation("service.alpha.openshift.io/serving-cert-secret-name") == use.Name ||
			w.Annotation("service.beta.openshift.io/serving-cert-secret-name") == use.Name)
	})
}

func (ns Namespace) find(use manifest.Use) manifest.Object {
	is := func(o manifest.Object) bool { return o.Is(use.Kind) && o.Name() == use.Name }
	for _, w := range ns.Wanted {
		if is(w.Object) {
			return w.Object
		}
	}
	for _, list := range [][]manifest.Object{ns.Live, ns.Data} {
		if i := slices.IndexFunc(list, is); i >= 0 {
			return list[i]
		}
	}
	return nil
}

// Needs returns the Secrets and ConfigMaps to look up for Data, each once.
func (ns Namespace) Needs() (missing []manifest.Use) {
	for _, use := range ns.needs() {
		if ns.find(use) == nil && !slices.ContainsFunc(missing, func(u manifest.Use) bool { return u.Kind == use.Kind && u.Name == use.Name }) {
			missing = append(missing, use)
		}
	}
	return missing
}

func (p *Plan) checkData(ns Namespace) {
	const effect = "so nothing is applied in its namespace"
	for w, use := range ns.needs() {
		data := ns.find(use)
		if data == nil {
			p.fail(w, "%s uses %s/%s, which is neither rendered nor there, %s", w.Ref(), use.Kind, use.Name, effect)
			continue
		}
		for _, key := range use.Keys {
			if !data.HasKey(key) {
				p.fail(w, "%s uses the key %q, which %s lacks, %s", w.Ref(), key, data.Ref(), effect)
			}
		}
	}
}
