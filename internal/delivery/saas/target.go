package saas

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"drover/internal/data/appinterface"
	"drover/internal/data/secret"
	"drover/internal/lib/blake2s"
	"drover/internal/lib/problem"
	"drover/internal/policy/brake"
)

const commitLength = 40

// Target is one template deployed to one namespace. Its Values are already rendered.
type Target struct {
	Values
	File      *File
	Template  *Template
	Namespace *Namespace

	Name            string
	Ref             string `yaml:"ref,required"`
	Disable, Delete bool
	Upstream        *Upstream
	// Images also holds what was written as image.
	Images    []Image
	Promotion *Promotion `yaml:"promotion"`
	SLOs      []*SLODocument

	// Pos, Doc and DocPath say where the target is written. DocPath holds the
	// keys and decimal indexes that lead there, and is empty for a whole file.
	Pos     problem.Pos
	Doc     *appinterface.Doc
	DocPath []string
	// FromSelector is set on the copies that a namespaceSelector stands for.
	FromSelector bool
	// Shadowed is set if a later enabled target has the same ConfigKey, and so owns it.
	Shadowed bool
	// Mistakes are those of the file's that hold this target.
	Mistakes problem.List

	written optionals
	slips   slips
}

// Held reports a target that may not say what its author meant. It is not triggered, deployed or promoted.
func (t *Target) Held() bool { return len(t.Mistakes) > 0 }

// optionals are fields whose absence the state tells from their zero value.
type optionals struct {
	Name    *string
	Disable *bool
	Delete  *bool
}

// Upstream is the Jenkins job that builds what a target deploys.
type Upstream struct {
	Instance *Jenkins
	// Name is the job's.
	Name string
}

// Jenkins is a Jenkins instance.
type Jenkins struct {
	appinterface.Meta
	Name      string `yaml:"name,required"`
	ServerURL string `yaml:"serverUrl,required"`
	// Token is nil if the instance has none.
	Token *secret.Ref `yaml:"token"`
}

// Image is a repository of images that a target waits for.
type Image struct {
	Org  *QuayOrg `json:"org"`
	Name string   `json:"name"`
}

// QuayOrg is an organization in a registry.
type QuayOrg struct {
	Name     string       `yaml:"name,required" json:"name"`
	Instance QuayInstance `yaml:"instance,required" json:"instance"`
}

// QuayInstance is a registry. Its URL has no scheme.
type QuayInstance struct {
	URL string `yaml:"url,required" json:"url"`
}

// Repository returns the image's name without a tag.
func (i Image) Repository() string {
	return i.Org.Instance.URL + "/" + i.Org.Name + "/" + i.Name
}

// Promotion ties targets together by channels. What is not written is nil, since hashes depend on that.
type Promotion struct {
	Auto      *bool           `yaml:"auto" json:"auto"`
	Publish   []string        `yaml:"publish" json:"publish"`
	Subscribe []string        `yaml:"subscribe" json:"subscribe"`
	Redeploy  *bool           `yaml:"redeployOnPublisherConfigChange" json:"redeployOnPublisherConfigChange"`
	SoakDays  *int            `yaml:"soakDays" json:"soakDays"`
	Schedule  *string         `yaml:"schedule" json:"schedule"`
	Data      []PromotionData `yaml:"promotion_data" json:"promotion_data"`
}

// IsAuto reports whether promotion is automatic. p may be nil.
func (p *Promotion) IsAuto() bool { return p != nil && ptr.Deref(p.Auto, false) }

// PromotionData is what a subscriber last took from a channel.
type PromotionData struct {
	Channel *string        `yaml:"channel" json:"channel"`
	Data    []ParentConfig `yaml:"data" json:"data"`
}

// ParentConfig names the configuration that a publisher was deployed with.
type ParentConfig struct {
	Type       string  `yaml:"type,required" json:"type"`
	ParentSaas *string `yaml:"parent_saas" json:"parent_saas"`
	ConfigHash *string `yaml:"target_config_hash" json:"target_config_hash"`
}

// String names the target for people.
func (t *Target) String() string {
	text := t.Template.Name + " in " + t.Namespace.Cluster.Name + "/" + t.Namespace.Name
	if t.Name != "" {
		text += " (" + t.Name + ")"
	}
	return text
}

// Environment returns the name of its namespace's environment.
func (t *Target) Environment() string { return t.Namespace.Environment.Name }

// Delivery returns the target as freezes see it.
func (t *Target) Delivery() brake.Delivery {
	return brake.Delivery{SaasFile: t.File.Name, Environment: t.Environment(), Cluster: t.Namespace.Cluster.Name}
}

// Base returns the start of all the target's trigger keys.
func (t *Target) Base() string {
	ns := t.Namespace
	return strings.Join([]string{t.File.Name, t.Template.Name, ns.Cluster.Name, ns.Name, ns.Environment.Name}, "/")
}

// ConfigKey returns the target's key in the state of the config trigger.
func (t *Target) ConfigKey() string {
	if t.Name == "" {
		return t.Base()
	}
	return t.Base() + "/" + t.Name
}

// Pinned reports whether the ref is a whole commit id.
func (t *Target) Pinned() bool {
	return len(t.Ref) == commitLength && strings.Trim(t.Ref, "0123456789abcdef") == ""
}

// Repositories returns those of the target's images, sorted.
func (t *Target) Repositories() []string {
	var repositories []string
	for _, image := range t.Images {
		repositories = append(repositories, image.Repository())
	}
	slices.Sort(repositories)
	return repositories
}

// HashLength returns how much of a commit id the target's image tag has.
func (t *Target) HashLength() int { return t.Template.HashLength }

// UID returns the name under which the target publishes. forSecurity is USED_FOR_SECURITY.
func (t *Target) UID(forSecurity bool) string {
	parts := []string{t.File.Name, t.Template.Name, cmp.Or(t.Name, "default"), t.Namespace.Cluster.Name, t.Namespace.Name}
	text := []byte(strings.Join(parts, ":"))
	if forSecurity {
		sum := sha256.Sum256(text)
		return hex.EncodeToString(sum[:20])
	}
	sum := blake2s.Sum160(text)
	return hex.EncodeToString(sum[:])
}
