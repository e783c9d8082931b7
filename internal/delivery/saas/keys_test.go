package saas

import (
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestAnUnknownKeyHoldsItsTargetAlone(t *testing.T) {
	for fields, want := range map[string]string{
		"disabled: true":           `unknown key "disabled" (did you mean "disable"?)`,
		"promotion: {soakdays: 3}": `promotion: unknown key "soakdays" (did you mean "soakDays"?)`,
		"promotion: {promotion_data: [{data: [{type: t, parentSaas: a}]}]}":     `did you mean "parent_saas"`,
		"secretParameters: [{name: A, secret: {path: a, field: b, versin: 1}}]": `did you mean "version"`,
		"images: [{org: {$ref: /acme.yml}, name: api, tag: v1}]":                `images: unknown key "tag" (known: name, org)`,
	} {
		set := load(readTree(t, shop("", stage+", name: a, "+fields, stage)))
		f := set.Files[0]
		mentions(t, f.Problems, "")
		mentions(t, set.AllProblems().Errors(), want)
		mentions(t, f.Targets[0].Mistakes, "saas.yml:11")
		equal(t, f.Targets[1].Held(), false)
	}
}

func TestAnUnknownKeyHoldsAllBelowIt(t *testing.T) {
	f := load(readTree(t, shop("  hashLength: 9", stage))).Files[0]
	mentions(t, f.Targets[0].Mistakes, `did you mean "hash_length"`)

	all := with(shop("takeOver: true\nauthentication: {$ref: /auth.yml}", "$ref: /target.yml"), "auth.yml", datafile("/auth-1.yml", "images: {path: a}"))
	all["target.yml"] = datafile(targetSchema, "namespace: {$ref: /stage.yml}\nrefs: main")
	f = load(readTree(t, all)).Files[0]
	for _, want := range []string{`did you mean "takeover"`, "auth.yml:2", `did you mean "image"`, "target.yml:3", `did you mean "ref"`} {
		mentions(t, f.Problems.Errors(), want)
	}
}

func TestKeysOfTheSchemaThatDroverIgnoresAreValid(t *testing.T) {
	goodFile(t, shop("displayName: Shop\ndescription: d\nlabels: {any: thing}\nparameters: {any: {thing: 1}}\n"+
		"deployResources: {$schema: /openshift/deploy-resources-1.yml, limits: {cpu: 1}}", "$schema: "+targetSchema+", "+stage))
}

func TestAHeldPublisherHoldsItsChannel(t *testing.T) {
	for fields, held := range map[string]bool{
		"promotion: {publsh: [ok]}": true, "promtion: {publish: [ok]}": true, "disabled: true, promotion: {publish: [ok]}": true,
		"promotion: {subscribe: [ok], soakdays: 1}": false,
	} {
		_, err := load(readTree(t, shop("", stage+", promotion: {publish: [ok]}", stage+", name: b, "+fields))).Publishers("ok")
		if (err != nil) != held {
			t.Errorf("%s: %v", fields, err)
		}
	}
}

func TestANumberIsKeptAsTypedOrRefused(t *testing.T) {
	for typed, read := range map[string]string{
		"0123456": "42798", "1.10": "1.1", "1.0": "1", "1_000": "1000", "1:30": "90", "0x1F": "31", "+1": "1", "1.0e+3": "1000", "[{tag: 1.10}]": "1.1",
		"1e3": "", "1234e56": "", "089": "", "'0123456'": "", "1234567": "", "0": "", "-0.5": "", "123456789012345678901234567890": "",
	} {
		parameters, want := "parameters: {TAG: "+typed+"}", ""
		if read != "" {
			want = " as the number " + read + ";"
		}
		for _, all := range []files{
			shop("", stage+", "+parameters), shop("  "+parameters, stage), shop(parameters, stage),
			with(shop("", stage), "env-stage.yml", datafile(environmentSchema, "name: stage\n"+parameters)),
		} {
			f := load(readTree(t, all)).Files[0]
			mentions(t, append(f.Problems, f.Targets[0].Mistakes...), want)
		}
	}
}

// paths returns the keys of a shape, the inner ones with dots.
func (s shape) paths() (all []string) {
	for key, inner := range s {
		if inner == nil {
			all = append(all, key)
		}
		for _, path := range inner.paths() {
			all = append(all, key+"."+path)
		}
	}
	slices.Sort(all)
	return all
}

func TestTheReferenceListsExactlyTheKnownKeys(t *testing.T) {
	text, err := os.ReadFile("../../../docs/reference/saas-files.md")
	if err != nil {
		t.Fatal(err)
	}
	sections := map[string][]string{}
	for section := range strings.SplitSeq(string(text), "\n## ") {
		title, _, _ := strings.Cut(section, "\n")
		for _, row := range regexp.MustCompile("(?m)^\\| (`[^|]+) \\|").FindAllStringSubmatch(section, -1) {
			sections[title] = append(sections[title], strings.Split(strings.ReplaceAll(row[1], "`", ""), ", ")...)
		}
	}
	equal(t, fmt.Sprint(slices.Sorted(slices.Values(sections["A secret"]))), fmt.Sprint(secretKeys.paths()))
	inSecret := regexp.MustCompile(`(\.secret|^authentication\.\w+)\.\w+$`)
	for title, keys := range map[string]shape{"The file": fileKeys, "A resource template": templateKeys, "A target": targetKeys} {
		known := map[string]bool{}
		for _, path := range keys.paths() {
			known[inSecret.ReplaceAllString(path, "$1")] = true
		}
		equal(t, fmt.Sprint(slices.Sorted(slices.Values(sections[title]))), fmt.Sprint(slices.Sorted(maps.Keys(known))))
	}
}

func TestEveryDecodedKeyIsKnown(t *testing.T) {
	var check func(reflect.Type, shape)
	check = func(typ reflect.Type, keys shape) {
		for typ.Kind() == reflect.Pointer || typ.Kind() == reflect.Slice {
			typ = typ.Elem()
		}
		for field := range typ.Fields() {
			key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
			inner, known := keys[key]
			switch {
			case field.Anonymous, field.Name == "Value":
				check(field.Type, keys)
			case key != "" && !known:
				t.Errorf("%s decodes %s, which would be reported as unknown", typ, key)
			case inner != nil:
				check(field.Type, inner)
			}
		}
	}
	check(reflect.TypeFor[fileSpec](), fileKeys)
	check(reflect.TypeFor[templateSpec](), templateKeys)
	check(reflect.TypeFor[targetSpec](), targetKeys)
}
