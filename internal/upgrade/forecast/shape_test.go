package forecast

import (
	"reflect"
	"testing"
	"time"

	"drover/internal/lib/cron"
	"drover/internal/lib/version"
	"drover/internal/policy/brake"
	"drover/internal/upgrade/plan"
)

// fill gives a value, or the first part of it that can be set, something other than zero.
func fill(v reflect.Value) {
	switch known := v.Addr().Interface().(type) {
	case *version.Version:
		*known = version.MustParse("4.18.1")
		return
	case *time.Time:
		*known = time.Unix(1, 0)
		return
	case **time.Location:
		*known = time.FixedZone("east", 3600)
		return
	case **cron.Schedule:
		*known, _ = cron.Parse("0 9 * * *")
		return
	}
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(true)
	case reflect.String:
		v.SetString("x")
	case reflect.Int, reflect.Int64:
		v.SetInt(1)
	case reflect.Float64:
		v.SetFloat(1)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		if kind := v.Type().Elem().Kind(); kind != reflect.Pointer {
			fill(v.Index(0))
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
	case reflect.Struct:
		fill(v.Field(0))
	}
}

func TestEveryFieldOfAMemberPartsClasses(t *testing.T) {
	keyOf := func(m *plan.Member) string { return (&cluster{Member: *m, shape: shapeOf(m)}).classKey() }
	plain := keyOf(&plan.Member{})
	exempt := map[string]string{
		"Identity": "a class is clusters that differ only in this",
		"Upgrades": "a cluster with one is in no class",
		"Doubted":  "such a cluster is in no class",
		"Channels": "only the next channel counts, which needs a channel too",
	}
	for field := range reflect.TypeFor[plan.Member]().Fields() {
		var m plan.Member
		fill(reflect.ValueOf(&m).Elem().FieldByIndex(field.Index))
		if _, known := exempt[field.Name]; !known && keyOf(&m) == plain {
			t.Errorf("members that differ in %s are taken as alike", field.Name)
		}
	}
}

func TestMembersThatDifferOnlyInNameAreAlike(t *testing.T) {
	member := func(name string) *plan.Member {
		schedule, _ := cron.Parse("0 9 * * *")
		return &plan.Member{Identity: plan.Identity{ID: name, Name: name}, Version: version.MustParse("4.18.1"), Policy: plan.Policy{Schedule: schedule}}
	}
	if a, b := shapeOf(member("a")), shapeOf(member("b")); a != b {
		t.Errorf("%s is not %s", a, b)
	}
}

func TestStandInsKeepApartWhatOtherClustersSee(t *testing.T) {
	keyOf := func(m *plan.Member) string {
		return (&cluster{Member: *m, outwardShape: outwardShapeOf(m)}).standInKey()
	}
	for name, c := range map[string]struct {
		change func(*plan.Member)
		apart  bool
	}{
		"version":        {func(m *plan.Member) { m.Version = version.MustParse("4.18.1") }, true},
		"sector":         {func(m *plan.Member) { m.Policy.Sector = "prod" }, true},
		"mutexes":        {func(m *plan.Member) { m.Policy.Mutexes = []string{"north"} }, true},
		"health":         {func(m *plan.Member) { m.Unhealthy = []string{"EtcdDown"} }, true},
		"identity":       {func(m *plan.Member) { m.Unaccepted = "another id" }, true},
		"failure budget": {func(m *plan.Member) { m.Terms.Halt.Failures = 2 }, true},
		"checks":         {func(m *plan.Member) { m.Memory.Proof = &plan.Proof{} }, true},
		"skip": {func(m *plan.Member) {
			m.Terms.Orders = []brake.Binding{{Order: &brake.Order{ID: "1", Kind: brake.OrderSkip}}}
		}, true},
		"name":      {func(m *plan.Member) { m.Name = "a" }, false},
		"soak days": {func(m *plan.Member) { m.Policy.SoakDays = 3 }, false},
	} {
		var m plan.Member
		c.change(&m)
		if apart := keyOf(&m) != keyOf(&plan.Member{}); apart != c.apart {
			t.Errorf("%s: apart is %t, want %t", name, apart, c.apart)
		}
	}
}
