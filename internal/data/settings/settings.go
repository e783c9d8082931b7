// Package settings reads the settings datafile of an app-interface, and works out which bucket holds the state.
package settings

import (
	"cmp"
	"path"
	"strings"

	"drover/internal/data/appinterface"
	"drover/internal/data/secret"
	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
)

// Schema is that of the settings datafile.
const Schema = "/app-interface/app-interface-settings-1.yml"

const (
	subject           = "settings"
	defaultHashLength = 7
	maxHashLength     = 64 // a whole SHA-256 commit id
)

// Settings are the choices that hold for a whole app-interface.
type Settings struct {
	// Vault is set where secrets are in Vault, not in config.toml.
	Vault bool
	// RepoURL is the app-interface repository itself.
	RepoURL string
	// HashLength is how much of a commit id an image tag has.
	HashLength int
	// State is nil where the file names no bucket.
	State *Bucket
	// MergeRequestGateway is gitlab, sqs or empty.
	MergeRequestGateway string

	// ImageBlocks keep images from environments. ImageBlocksErr says why they are unknown.
	ImageBlocks    []ImageBlock
	ImageBlocksErr error
	// VaultErr and StateErr say why Vault and State are unknown. No default may stand in for them then.
	VaultErr, StateErr error
	// Suspect is an unreadable file that could be the settings, where no others were found.
	Suspect string
}

// ImageBlock is an entry of imagePatternsBlockRules.
type ImageBlock struct {
	Labels   map[string]string `yaml:"environmentLabelSelector"`
	Prefixes []string          `yaml:"imagePatterns"`
}

type file struct {
	Blocks     yaml11.Isolated[[]ImageBlock]         `yaml:"imagePatternsBlockRules"`
	Vault      yaml11.Isolated[yaml11.Located[bool]] `yaml:"vault"`
	State      yaml11.Isolated[*stateFile]           `yaml:"state"`
	RepoURL    string                                `yaml:"repoUrl"`
	HashLength yaml11.Located[int]                   `yaml:"hashLength"`
	Gateway    yaml11.Located[string]                `yaml:"mergeRequestGateway"`
}

type stateFile struct {
	Provider    yaml11.Located[string]     `yaml:"provider,required"`
	Bucket      yaml11.Located[string]     `yaml:"bucket,required"`
	Region      yaml11.Located[string]     `yaml:"region,required"`
	Credentials yaml11.Located[secret.Ref] `yaml:"credentials,required"`
}

// emptied returns an empty datafile that is named like the settings, or "".
func emptied(tree *appinterface.Tree) string {
	for _, layer := range tree.Layers() {
		for _, empty := range layer.Warnings {
			if strings.Contains(path.Base(empty.File), "settings") {
				return empty.File
			}
		}
	}
	return ""
}

// Load reads the settings of a tree that was loaded with Schema. With no such file, or no tree, it gives the defaults.
func Load(tree *appinterface.Tree) (Settings, problem.List) {
	s := Settings{HashLength: defaultHashLength}
	if tree == nil {
		return s, nil
	}
	docs := tree.Docs(Schema)
	if len(docs) > 1 {
		return s.unknown(docs[1].File, "there can be only one settings file, and %s is another", docs[0].File)
	}
	for _, broken := range tree.Broken {
		mayBe := broken.Schema == "" && len(docs) == 0
		if broken.Schema == Schema || mayBe && strings.Contains(path.Base(broken.Path), "settings") {
			return s.unknown(broken.File, "the file cannot be read, so where the secrets and the state are is unknown")
		}
		if mayBe {
			s.Suspect = broken.File
		}
	}
	if len(docs) == 0 {
		s.Suspect = cmp.Or(s.Suspect, emptied(tree))
		return s, nil
	}
	var f file
	problems := tree.Decode(docs[0], &f)
	problems = append(problems, s.fill(f, docs[0].File)...)
	return s, problems.Sorted()
}

func (s Settings) unknown(file, format string, args ...any) (Settings, problem.List) {
	p := problem.New(problem.Pos{File: file}, subject, format, args...)
	s.VaultErr, s.StateErr, s.ImageBlocksErr = p, p, p
	return s, problem.List{p}
}

func (s *Settings) fill(f file, name string) problem.List {
	s.Vault, s.RepoURL, s.MergeRequestGateway = f.Vault.Value.Value, f.RepoURL, f.Gateway.Value

	vault, state := f.Vault.Problems, f.State.Problems
	if !vault.Failed() && !f.Vault.Value.Set {
		vault = append(vault, problem.New(problem.Pos{File: name, Line: f.Vault.Pos.Line}, subject, "vault: needs true or false"))
	}
	if !state.Failed() && f.State.Value != nil {
		s.State, state = f.State.Value.bucket()
	}
	s.VaultErr, s.StateErr = firstError(vault), firstError(state)

	problems := append(append(problem.List{}, vault...), state...)
	s.ImageBlocks, s.ImageBlocksErr, problems = f.Blocks.Value, firstError(f.Blocks.Problems), append(problems, f.Blocks.Problems...)
	switch n := f.HashLength; {
	case n.Set && (n.Value < 1 || n.Value > maxHashLength):
		problems = append(problems, problem.New(n.Pos, subject, "hashLength: %d is not from 1 to %d", n.Value, maxHashLength))
	case n.Set:
		s.HashLength = n.Value
	}
	if g := f.Gateway; g.Set && g.Value != "gitlab" && g.Value != "sqs" {
		problems = append(problems, problem.New(g.Pos, subject, "mergeRequestGateway: %q is unknown%s", g.Value, problem.Hint(g.Value, []string{"gitlab", "sqs"})))
	}
	return problems
}

func (f *stateFile) bucket() (*Bucket, problem.List) {
	var problems problem.List
	if f.Provider.Value != "s3" {
		problems = append(problems, problem.New(f.Provider.Pos, subject, "state.provider: %q is unknown; the only one is s3", f.Provider.Value))
	}
	if f.Bucket.Value == "" || f.Region.Value == "" {
		problems = append(problems, problem.New(f.Bucket.Pos, subject, "state: neither bucket nor region may be empty"))
	}
	if err := f.Credentials.Value.CheckWhole(); err != nil {
		problems = append(problems, problem.New(f.Credentials.Pos, subject, "state.credentials: %v", err))
	}
	if problems != nil {
		return nil, problems
	}
	return &Bucket{Name: f.Bucket.Value, Region: f.Region.Value, Secret: &f.Credentials.Value}, nil
}

func firstError(problems problem.List) error {
	if errs := problems.Errors(); len(errs) > 0 {
		return errs[0]
	}
	return nil
}
