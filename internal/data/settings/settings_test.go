package settings

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"drover/internal/data/appinterface"
	"drover/internal/data/secret"
)

const (
	head     = "$schema: " + Schema + "\n"
	withS3   = head + "vault: true\nstate: {provider: s3, bucket: five, region: r5, credentials: {path: s/five}}\n"
	accounts = "$schema: " + accountSchema + "\nname: prod\nresourcesDefaultRegion: r4\nautomationToken: {path: s/four, field: all}\n"
)

func treeOf(t *testing.T, files ...string) *appinterface.Tree {
	t.Helper()
	dir := t.TempDir()
	for i, text := range files {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("settings%d.yml", i)), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	tree, err := appinterface.Folder(dir).Load(t.Context(), Schema, accountSchema)
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

func TestAbsentFileGivesDefaults(t *testing.T) {
	if s, problems := Load(treeOf(t, accounts)); len(problems) > 0 || !reflect.DeepEqual(s, Settings{HashLength: 7}) {
		t.Errorf("got %+v, %v", s, problems)
	}
}

func TestMistakeLeavesOnlyItsOwnPartUnknown(t *testing.T) {
	for _, c := range []struct {
		files        []string
		want         string
		vault, state bool
	}{
		{[]string{withS3, withS3}, "only one", true, true},
		{[]string{head + "vault: [\n"}, "cannot be read", true, true},
		{[]string{"vault: true\n"}, "cannot be read", true, true},
		{[]string{head + "vault: perhaps\n"}, "settings0.yml:2", true, false},
		{[]string{head + "valut: true\n"}, "needs true or false", true, false},
		{[]string{head + "vault: no\nstate: {provider: s3, bucket: b}\n"}, "region", false, true},
		{[]string{strings.Replace(withS3, "path:", "field:", 1)}, "settings0.yml:3", false, true},
		{[]string{withS3 + "hashLength: 0\n"}, "hashLength", false, false},
	} {
		s, problems := Load(treeOf(t, append(c.files, accounts)...))
		if !strings.Contains(problems.Text(), c.want) || (s.VaultErr != nil) != c.vault || (s.StateErr != nil) != c.state {
			t.Errorf("%q: got %+v, %v", c.files, s, problems)
		}
	}
}

func TestFirstCompleteRowNamesTheBucket(t *testing.T) {
	const all = "BUCKET=b BUCKET_REGION=r BUCKET_ACCOUNT=prod BUCKET_ACCESS_KEY_ID=i BUCKET_SECRET_ACCESS_KEY=k"
	for _, c := range []struct {
		flag, env, file string
		want            *Bucket
		err             string
	}{
		{},
		{env: all + " VAULT_SECRET=s/two AWS_PROFILE=p", want: &Bucket{Name: "b", Region: "r", Profile: "p"}},
		{env: all + " VAULT_SECRET=s/two VAULT_SECRET_VERSION=3", want: &Bucket{Name: "b", Region: "r", Secret: &secret.Ref{Path: "s/two", Version: 3}}},
		{env: all, file: withS3, want: &Bucket{Name: "b", Region: "r", KeysInEnv: true}},
		{env: "BUCKET=b BUCKET_ACCOUNT=prod", want: &Bucket{Name: "b", Region: "r4", Secret: &secret.Ref{Path: "s/four", Field: "all"}}},
		{file: withS3, want: &Bucket{Name: "five", Region: "r5", Secret: &secret.Ref{Path: "s/five"}}},
		{flag: "own", file: withS3, want: &Bucket{Name: "own", Region: "r5", Secret: &secret.Ref{Path: "s/five"}}},
		{flag: "own", env: "BUCKET_REGION=r", want: &Bucket{Name: "own", Region: "r"}},
		{flag: "own", env: "BUCKET_REGION=r BUCKET_ACCESS_KEY_ID=i", err: "BUCKET_SECRET_ACCESS_KEY is missing"},
		{env: "BUCKET=b", err: "BUCKET_REGION is missing"},
		{env: "BUCKET_REGION=r", err: "BUCKET is missing"},
		{env: "BUCKET=b", file: withS3, err: "another bucket"},
		{env: "BUCKET=b BUCKET_ACCOUNT=prd", err: `did you mean "prod"`},
		{env: all + " VAULT_SECRET=s VAULT_SECRET_VERSION=x", err: "not a version"},
		{file: head + "state: [\n", err: "cannot be read"},
	} {
		env := map[string]string{"AWS_CONFIG_FILE": os.DevNull}
		for pair := range strings.FieldsSeq(c.env) {
			name, value, _ := strings.Cut(pair, "=")
			env[prefix+name] = value
		}
		files := []string{accounts}
		if c.file != "" {
			files = append(files, c.file)
		}
		tree := treeOf(t, files...)
		s, _ := Load(tree)
		got, err := s.FindBucket(c.flag, tree, func(name string) string { return env[name] })
		if !reflect.DeepEqual(got, c.want) || (err == nil) != (c.err == "") || !strings.Contains(fmt.Sprint(err), c.err) {
			t.Errorf("%+v: got %+v, %v", c, got, err)
		}
	}
}
