package settings

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"drover/internal/data/appinterface"
	"drover/internal/data/secret"
	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
)

const (
	accountSchema = "/aws/account-1.yml"
	prefix        = "APP_INTERFACE_STATE_"

	accessKeyVariable = prefix + "BUCKET_ACCESS_KEY_ID"
	secretKeyVariable = prefix + "BUCKET_SECRET_ACCESS_KEY"
	accountVariable   = prefix + "BUCKET_ACCOUNT"
)

// Bucket says where in S3 the state is. With none of Profile, Secret and KeysInEnv, the AWS SDK finds the credentials.
type Bucket struct {
	Name, Region string
	Profile      string
	// Secret holds aws_access_key_id and aws_secret_access_key.
	Secret *secret.Ref
	// KeysInEnv is set where the keys are in qontract-reconcile's variables.
	KeysInEnv bool
}

// Keys reads the access key of a bucket that has Secret or KeysInEnv.
func (b *Bucket) Keys(ctx context.Context, secrets secret.Reader) (id, key string, err error) {
	if b.KeysInEnv {
		id, idErr := secrets.Read(ctx, secret.Ref{Env: accessKeyVariable})
		key, keyErr := secrets.Read(ctx, secret.Ref{Env: secretKeyVariable})
		return id, key, errors.Join(idErr, keyErr)
	}
	fields, err := secrets.ReadAll(ctx, *b.Secret)
	if err != nil {
		return "", "", err
	}
	id, key = fields["aws_access_key_id"], fields["aws_secret_access_key"]
	if id == "" || key == "" {
		return "", "", errors.New("the bucket's secret needs the fields aws_access_key_id and aws_secret_access_key")
	}
	return id, key, nil
}

// Schemas returns those that Load and FindBucket need in a tree.
func Schemas(getenv func(string) string) []string {
	if getenv(accountVariable) != "" {
		return []string{Schema, accountSchema}
	}
	return []string{Schema}
}

// FindBucket takes the first complete one of qontract-reconcile's five ways to name a bucket. A name, if given,
// replaces the bucket's. It returns nil only if nothing at all speaks of a bucket.
func (s Settings) FindBucket(name string, tree *appinterface.Tree, getenv func(string) string) (*Bucket, error) {
	v := readVariables(getenv)
	b := Bucket{Name: cmp.Or(name, v.bucket), Region: v.region}
	located := b.Name != "" && b.Region != ""
	switch {
	case located && v.profile != "" && hasAWSConfig(getenv):
		b.Profile = v.profile
	case located && v.secret != "":
		version, err := strconv.ParseUint(cmp.Or(v.version, "0"), 10, 31)
		if err != nil {
			return nil, fmt.Errorf("%sVAULT_SECRET_VERSION is %q, not a version number", prefix, v.version)
		}
		b.Secret = &secret.Ref{Path: v.secret, Version: int(version)}
	case located && v.hasID && v.hasKey:
		b.KeysInEnv = true
	case b.Name != "" && v.account != "":
		return b.ofAccount(tree, v.account)
	default:
		return s.fallBack(name, v)
	}
	return &b, nil
}

// fallBack decides where the variables are not complete.
func (s Settings) fallBack(name string, v variables) (*Bucket, error) {
	switch {
	case s.StateErr != nil:
		return nil, s.StateErr
	case s.State != nil && name == "" && v.bucket != "" && v.bucket != s.State.Name:
		return nil, fmt.Errorf("%w; the settings file names another bucket, %s", v.incomplete(name), s.State.Name)
	case s.State != nil:
		b := *s.State
		b.Name = cmp.Or(name, b.Name)
		return &b, nil
	case name != "" && v == (variables{bucket: v.bucket, region: v.region}):
		return &Bucket{Name: name, Region: v.region}, nil
	case v != variables{}:
		return nil, v.incomplete(name)
	}
	return nil, nil
}

type variables struct {
	bucket, region, profile, secret, version, account string
	hasID, hasKey                                     bool
}

func readVariables(getenv func(string) string) variables {
	return variables{
		bucket: getenv(prefix + "BUCKET"), region: getenv(prefix + "BUCKET_REGION"), profile: getenv(prefix + "AWS_PROFILE"),
		secret: getenv(prefix + "VAULT_SECRET"), version: getenv(prefix + "VAULT_SECRET_VERSION"), account: getenv(accountVariable),
		hasID: getenv(accessKeyVariable) != "", hasKey: getenv(secretKeyVariable) != "",
	}
}

func (v variables) incomplete(name string) error {
	var missing string
	switch {
	case v.bucket == "" && name == "":
		missing = prefix + "BUCKET"
	case v.region == "":
		missing = prefix + "BUCKET_REGION"
	case v.profile != "":
		missing = "the AWS config file that holds the profile"
	case v.hasID:
		missing = secretKeyVariable
	case v.hasKey:
		missing = accessKeyVariable
	case v.version != "":
		missing = prefix + "VAULT_SECRET"
	default:
		missing = "a source of credentials (for the usual AWS ones, give --state s3://BUCKET)"
	}
	return fmt.Errorf("the %s* variables are half set: %s is missing", prefix, missing)
}

func hasAWSConfig(getenv func(string) string) bool {
	_, err := os.Stat(cmp.Or(getenv("AWS_CONFIG_FILE"), filepath.Join(getenv("HOME"), ".aws", "config")))
	return err == nil
}

func (b Bucket) ofAccount(tree *appinterface.Tree, name string) (*Bucket, error) {
	doc, err := findAccount(tree, name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", accountVariable, err)
	}
	var account struct {
		Region yaml11.Located[string]     `yaml:"resourcesDefaultRegion"`
		Token  yaml11.Located[secret.Ref] `yaml:"automationToken"`
	}
	if err := firstError(tree.Decode(doc, &account)); err != nil {
		return nil, err
	}
	if err := account.Token.Value.CheckWhole(); err != nil {
		return nil, problem.New(account.Token.Pos, "account "+name, "automationToken: %v", err)
	}
	b.Region, b.Secret = cmp.Or(b.Region, account.Region.Value), &account.Token.Value
	if b.Region == "" {
		return nil, problem.New(account.Region.Pos, "account "+name, "needs a resourcesDefaultRegion, unless %sBUCKET_REGION is set", prefix)
	}
	return &b, nil
}

func findAccount(tree *appinterface.Tree, name string) (*appinterface.Doc, error) {
	if tree == nil {
		return nil, errors.New("accounts are datafiles, and no --data is given")
	}
	var found *appinterface.Doc
	var names []string
	for _, doc := range tree.Docs(accountSchema) {
		switch node := doc.Root.Get("name"); {
		case node.IsNull():
		case node.Text != name:
			names = append(names, node.Text)
		case found != nil:
			return nil, fmt.Errorf("both %s and %s are the account %q", found.File, doc.File, name)
		default:
			found = doc
		}
	}
	if found == nil {
		return nil, fmt.Errorf("no AWS account is named %q%s", name, problem.Hint(name, names))
	}
	return found, nil
}
