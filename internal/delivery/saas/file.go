// Package saas reads saas files: what is deployed where, from which repository and with which parameters.
// It also derives the keys, documents and hashes by which the state knows a target.
package saas

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"drover/internal/data/appinterface"
	"drover/internal/data/secret"
	"drover/internal/data/settings"
	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
)

// maxTektonName leaves 7 of a name's 63 characters for the suffix of a run.
const maxTektonName = 56

// Set is all the saas files of a tree.
type Set struct {
	// Files are sorted by path, and include those that failed.
	Files []*File
	// GitTokens are those of the default GitHub org and of the GitLab instances.
	GitTokens []settings.GitToken
	// Problems are those of no one file.
	Problems problem.List

	tree *appinterface.Tree
}

// File is one saas file. Nothing may be done for it if Problems.Failed():
// it then holds only what could be read, and its pointers may be nil.
type File struct {
	appinterface.Meta
	Values
	Name     string `yaml:"name,required"`
	App      *App
	Provider *PipelinesProvider

	ManagedResourceTypes []string        `yaml:"managedResourceTypes,required"`
	ManagedResourceNames []ResourceNames `yaml:"managedResourceNames"`
	ImagePatterns        []string        `yaml:"imagePatterns"`
	Authentication       Authentication  `yaml:"authentication"`
	AllowedSecretPaths   []string        `yaml:"allowedSecretParameterPaths"`
	ValidateTargetsInApp bool            `yaml:"validateTargetsInApp"`
	// Timeout is as Tekton takes it, with days as hours. It is empty if the file has none.
	Timeout string

	ClusterAdmin             bool             `yaml:"clusterAdmin"`
	Takeover                 bool             `yaml:"takeover"`
	Deprecated               bool             `yaml:"deprecated"`
	Compare                  bool             `yaml:"compare"`
	ValidatePlannedData      bool             `yaml:"validatePlannedData"`
	UseChannelInImageTag     bool             `yaml:"use_channel_in_image_tag"`
	PublishJobLogs           bool             `yaml:"publishJobLogs"`
	DeployResources          *DeployResources `yaml:"deployResources"`
	Slack                    *Slack           `yaml:"slack"`
	SkipSuccessNotifications bool             `yaml:"skipSuccessfulDeployNotifications"`

	Templates []*Template
	// Targets are those of all the templates. Within a template, those from selectors come last.
	Targets []*Target
	// Incomplete is set if a selector might also select a namespace that could not be read.
	Incomplete bool
	Problems   problem.List
	// Mistakes are the errors that hold only some targets. The others go on.
	Mistakes problem.List

	doc *appinterface.Doc
	// unread are the values of the unknown keys in its templates and targets.
	unread []*yaml11.Node
}

// The providers of a resource template.
const (
	OpenShiftTemplate = "openshift-template"
	Directory         = "directory"
	Helm              = "helm"
)

// Template is a resource template: a path in a Git repository.
type Template struct {
	Values
	Pos  problem.Pos
	Name string `yaml:"name,required"`
	URL  string `yaml:"url,required"`
	Path string `yaml:"path,required"`
	// Provider and HashLength have their defaults filled in.
	Provider   string
	HashLength int

	slips slips
}

// Values are the parameters of one level: environment, file, template or target.
type Values struct {
	// Parameters is nil if none are written, which the state tells from empty.
	Parameters       map[string]any    `yaml:"parameters"`
	SecretParameters []SecretParameter `yaml:"secretParameters"`
}

// SecretParameter is a parameter whose value is in the secret store.
type SecretParameter struct {
	appinterface.Meta
	Name   string `yaml:"name,required"`
	Secret Secret `yaml:"secret,required"`
}

// Secret points into the secret store. Unlike secret.Ref it cannot name a
// variable or a file of the process, which are not a service owner's to read.
type Secret struct {
	Path    string  `yaml:"path,required" json:"path"`
	Field   string  `yaml:"field" json:"field"`
	Version *int    `yaml:"version" json:"version"`
	Format  *string `yaml:"format" json:"format"`
}

// Ref returns the secret as a secret.Reader takes it.
func (s Secret) Ref() secret.Ref {
	return secret.Ref{Path: s.Path, Field: s.Field, Version: ptr.Deref(s.Version, 0), Format: ptr.Deref(s.Format, "")}
}

// Authentication holds a file's own credentials.
type Authentication struct {
	// Code is a GitHub token.
	Code *Secret `yaml:"code"`
	// Image is read whole, whatever its Field.
	Image *Secret `yaml:"image"`
}

// ResourceNames narrows a managed kind to some names.
type ResourceNames struct {
	Resource string   `yaml:"resource,required" json:"resource"`
	Names    []string `yaml:"resourceNames,required" json:"resource_names"`
}

// DeployResources is what the deploy step of a pipeline may use.
type DeployResources struct {
	Requests Quantities `yaml:"requests"`
	Limits   Quantities `yaml:"limits"`
}

// Quantities are amounts as Kubernetes writes them.
type Quantities struct {
	CPU    string `yaml:"cpu"`
	Memory string `yaml:"memory"`
}

// Slack says where deploys are announced.
type Slack struct {
	Output        string            `yaml:"output"`
	Workspace     appinterface.Link `yaml:"workspace"`
	Channel       string            `yaml:"channel"`
	Notifications struct {
		Start bool `yaml:"start"`
	} `yaml:"notifications"`
}

// PipelinesProvider is where a file's deploys run.
type PipelinesProvider struct {
	Name string `yaml:"name,required"`
	// Provider is the kind of provider, such as tekton.
	Provider string `yaml:"provider,required"`
	// Namespace and TemplateName are always set for tekton.
	Namespace       *Namespace
	TemplateName    string
	DeployResources *DeployResources `yaml:"deployResources"`
}

// AllProblems returns the file's problems and its mistakes.
func (f *File) AllProblems() problem.List { return slices.Concat(f.Problems, f.Mistakes).Sorted() }

// PipelineName returns the name of the file's Tekton Pipeline.
func (f *File) PipelineName() string {
	return "o-" + f.Provider.TemplateName + "-" + f.Name
}

// RunName returns the generateName of a PipelineRun, with its final dash.
func RunName(file, env string) string {
	name := []rune(file + "-" + env)
	return strings.ToLower(strings.TrimRight(string(name[:min(len(name), maxTektonName)]), "-")) + "-"
}

func (f *File) subject() string { return strings.TrimSpace("saas file " + f.Name) }

func (f *File) errorf(pos problem.Pos, format string, args ...any) {
	f.Problems = append(f.Problems, problem.New(pos, f.subject(), format, args...))
}
