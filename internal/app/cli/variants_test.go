package cli_test

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"drover/internal/data/config"
	"drover/internal/labels/policy"
)

const cleanOrg = `$schema: /openshift/openshift-cluster-manager-1.yml
name: shop
orgId: org-shop
environment: {$ref: /ocm/simulator.yml}
blockedVersions: ['^4\.17\.9$']
upgradePolicyClusters:
- name: dev-1
  upgradePolicy:
    workloads: [web]
    schedule: 0 9 * * *
    conditions: {soakDays: 0}
- name: stage-1
  upgradePolicy:
    workloads: [web]
    schedule: 0 9 * * *
    conditions: {soakDays: 3}
disable: {integrations: [advanced-upgrade-scheduler]}
`

// savedAs returns a text as other editors and shells save it.
func savedAs(text string) map[string]string {
	crlf, wide := strings.ReplaceAll(text, "\n", "\r\n"), []byte{}
	for _, unit := range utf16.Encode([]rune("\ufeff" + crlf)) {
		wide = binary.LittleEndian.AppendUint16(wide, unit)
	}
	return map[string]string{
		"Notepad": "\ufeff" + crlf, "PowerShell": string(wide), "CR": strings.ReplaceAll(text, "\n", "\r"), "trailing spaces": strings.ReplaceAll(text, "\n", "  \n"),
	}
}

func withOrg(t *testing.T, text string) (dir string) {
	dir = t.TempDir()
	if os.CopyFS(dir, os.DirFS(exampleDir+"by-file")) != nil || os.WriteFile(filepath.Join(dir, "data/ocm/shop.yml"), []byte(text), 0o600) != nil {
		t.Fatal("the example cannot be copied")
	}
	return dir
}

func TestDatafilesAsPeopleSaveThem(t *testing.T) {
	rehearse := func(text string) string {
		return wantRun(t, 0, nil, "sim", exampleDir+"fleet.yml", "--rehearse", "12d", "--data", withOrg(t, text))
	}
	variants, want := savedAs(cleanOrg), rehearse(cleanOrg)
	variants["quotes and spaces"] = strings.NewReplacer("soakDays: 3", `soakDays: "3"`, "[web]", `[" web "]`, "0 9 * * *", `" 0  9 * * * "`, "name: dev-1", `name: "dev-1 "`).Replace(cleanOrg)
	for name, text := range variants {
		if got := rehearse(text); got != want {
			t.Errorf("%s:\n%s\nwant:\n%s", name, got, want)
		}
	}
	if rehearse(strings.Replace(cleanOrg, "soakDays: 3", "soakDays: 0", 1)) == want {
		t.Error("the soak makes no difference to the rehearsal")
	}
}

func TestPastesAndBombsAreRefusedByName(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 30; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
	}
	for want, text := range map[string]string{
		`:1: .*Markdown fence`:                   "```yaml\n" + cleanOrg,
		`:2: .*invisible character U\+00A0`:      strings.Replace(cleanOrg, "name: shop", "name:\u00a0shop", 1),
		`:5: .*the key .* invisible .*U\+200B`:   strings.Replace(cleanOrg, "blockedV", "\u200bblockedV", 1),
		`:5: .*blockedVersions.*in curly quotes`: strings.Replace(cleanOrg, `'^4\.17\.9$'`, `‘^4\.17\.9$’`, 1),
		`larger than 16 MiB`:                     cleanOrg + "#" + strings.Repeat("x", 16<<20),
		`depth`:                                  cleanOrg + "labels: " + strings.Repeat("[", 100_000),
		`aliases`:                                cleanOrg + bomb,
	} {
		wantText(t, wantRun(t, 1, nil, "validate", "--data", withOrg(t, text)), "shop.yml.*"+want)
	}
}

func TestConfigsAndPoliciesAsPeopleSaveThem(t *testing.T) {
	load := func(text string) (*config.File, error) {
		path := filepath.Join(t.TempDir(), "config.toml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return config.Load(path)
	}
	for name, text := range savedAs("[graphql]\ntoken = \"pässword\"\n") {
		if f, err := load(text); err != nil || f.GraphQL.Token != "pässword" {
			t.Errorf("config, %s: %v", name, err)
		}
	}
	if _, err := load("[graphql]\ntoken = “hunter2”"); err == nil || !strings.Contains(err.Error(), ":2: not valid TOML: the line has curly quotes") {
		t.Errorf("curly quotes: %v", err)
	}
	for name, text := range savedAs("[\n\"4.17.9\"\n]\n") {
		if got, err := policy.Decode[[]string]("blocks.json", []byte(text)); err != nil || fmt.Sprint(got) != "[4.17.9]" {
			t.Errorf("policy, %s: %v, %v", name, got, err)
		}
	}
}

func TestPolicyJSONWithTooManyValuesIsRefused(t *testing.T) {
	_, err := policy.Decode[[]policy.Policy]("all.json", []byte("["+strings.Repeat("{},", 500_000)+"{}]"))
	if err == nil || !strings.Contains(err.Error(), "all.json: the file has more than 1000000 values") {
		t.Errorf("got %v", err)
	}
}
