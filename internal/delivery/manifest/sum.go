package manifest

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"drover/internal/lib/pyjson"
)

// Integration is qontract-reconcile's name for deploying, which owns the objects of either program.
const Integration = "openshift-saas-deploy"

// The annotations on a deployed object.
const (
	IntegrationKey = "qontract.integration"
	VersionKey     = "qontract.integration_version"
	CallerKey      = "qontract.caller_name"
	UpdateKey      = "qontract.update"
	SumKey         = "qontract.sha256sum"
	LastAppliedKey = "kubectl.kubernetes.io/last-applied-configuration"
	// SecretsKey says whether a secret parameter went into the object. It is set only by a deploy that has some.
	SecretsKey = "drover/holds-secrets"
	// TargetKey names the object's target, where a namespace has several of one file.
	TargetKey = "drover/target"
	// RestartedKey is on a pod template.
	RestartedKey = "kubectl.kubernetes.io/restartedAt"
)

// Sum returns the hash that qontract-reconcile would give the object.
func (o Object) Sum() (string, error) {
	text, err := pyjson.Marshal(map[string]any(o.canonical()))
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:]), err
}

// Stamped returns a copy with the annotations that say who deployed it.
func (o Object) Stamped(caller, sum string, now time.Time) Object {
	stamped := o.Copy()
	for key, value := range map[string]string{
		IntegrationKey: Integration, VersionKey: "0.1.0", CallerKey: caller, SumKey: sum, UpdateKey: now.UTC().Format(time.RFC3339),
	} {
		stamped.Set(value, "metadata", "annotations", key)
	}
	return stamped
}

// Deployed reports whether a saas deploy of either program made the object.
func (o Object) Deployed() bool {
	return o.Annotation(IntegrationKey) == Integration && strings.HasPrefix(o.Annotation(VersionKey), "0.") && o.Annotation(SumKey) != ""
}

// KeepRestarts copies the marks of a manual restart, whose loss would restart the pods again.
func (o Object) KeepRestarts(live Object) {
	for _, key := range []string{RestartedKey, "openshift.openshift.io/restartedAt"} {
		path := []string{"spec", "template", "metadata", "annotations", key}
		if at := Get(live, path...); at != nil && o.Restartable() && Get(o, path...) == nil {
			o.Set(at, path...)
		}
	}
}

func drop(m map[string]any, keys ...string) {
	for _, key := range keys {
		delete(m, key)
	}
}

func dropIf(m map[string]any, key string, value any) {
	if text, ok := m[key].(string); ok && text == value {
		delete(m, key)
	}
}

// canonical is a copy without what servers and controllers add. The hashes in clusters depend on every detail.
func (o Object) canonical() Object {
	c := o.Copy()
	delete(c, "status")
	drop(mapAt(c, "metadata"), "creationTimestamp", "resourceVersion", "generation", "selfLink", "uid", "namespace", "managedFields")
	if mapAt(c, "metadata", "annotations") == nil {
		c.Set(map[string]any{}, "metadata", "annotations")
	}
	annotations, spec := mapAt(c, "metadata", "annotations"), mapAt(c, "spec")
	drop(annotations, IntegrationKey, VersionKey, CallerKey, UpdateKey, SumKey, LastAppliedKey, "external-resources/updated_at")
	switch c.Kind() {
	case "ConfigMap", "Secret":
		dropIf(c, "type", "Opaque")
		c.FoldStringData()
	case "Deployment":
		drop(annotations, "deployment.kubernetes.io/revision")
	case "OperatorGroup":
		drop(annotations, "olm.providedAPIs")
	case "Service":
		dropIf(spec, "sessionAffinity", "None")
		if textAt(spec, "type") == "ClusterIP" {
			drop(spec, "clusterIP")
		}
	case "Route":
		dropIf(spec, "wildcardPolicy", "None")
		dropIf(spec, "subdomain", "")
		if annotations["kubernetes.io/tls-acme"] != nil {
			drop(mapAt(spec, "tls"), "key", "certificate")
			drop(annotations, "kubernetes.io/tls-acme-awaiting-authorization-owner", "kubernetes.io/tls-acme-awaiting-authorization-at-url")
		}
	case "ServiceAccount":
		c.canonicalAccount()
	case "Role":
		c.canonicalRole()
	case "RoleBinding", "ClusterRoleBinding":
		c.canonicalBinding()
	case "ManagedCluster":
		maps.DeleteFunc(mapAt(c, "metadata", "labels"), func(key string, _ any) bool {
			return key == "clusterID" || key == "managed-by" || key == "openshiftVersion" || strings.HasPrefix(key, "feature.open-cluster-management.io/")
		})
	}
	return c
}

func (o Object) canonicalAccount() {
	own := slices.DeleteFunc(listAt(o, "imagePullSecrets"), func(s any) bool { return strings.Contains(textAt(s, "name"), "-dockercfg-") })
	drop(o, "secrets", "imagePullSecrets")
	if len(own) > 0 {
		o["imagePullSecrets"] = own
	}
}

func (o Object) canonicalRole() {
	for _, rule := range listAt(o, "rules") {
		for _, key := range []string{"resources", "verbs"} {
			slices.SortFunc(listAt(rule, key), func(a, b any) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		}
		if isEmpty(Get(rule, "attributeRestrictions")) {
			drop(mapAt(rule), "attributeRestrictions")
		}
	}
}

func (o Object) canonicalBinding() {
	dropOwnGroup := func(m map[string]any) {
		if group, ok := m["apiGroup"].(string); ok && strings.Contains(o.APIVersion(), group) {
			delete(m, "apiGroup")
		}
	}
	role := mapAt(o, "roleRef")
	drop(o, "userNames", "groupNames")
	drop(role, "kind")
	dropOwnGroup(role)
	if o.Kind() != "RoleBinding" {
		return
	}
	drop(role, "namespace")
	for _, subject := range listAt(o, "subjects") {
		drop(mapAt(subject), "namespace")
		dropOwnGroup(mapAt(subject))
	}
}
