package kube_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"drover/internal/client/kube"
	"drover/internal/sim/kubetest"
)

type configMap struct {
	Metadata struct {
		Name, ResourceVersion string
		ManagedFields         []struct{ Manager string }
	}
	Data map[string]string
}

func TestOnARealServer(t *testing.T) {
	server := kubetest.Start(t)
	server.CreateNamespace(t, "shop")
	maps := kube.Collection{Version: "v1", Resource: "configmaps", Namespace: "shop"}
	for i := range 501 {
		server.Must(t, http.MethodPost, kubetest.Path(maps), fmt.Sprintf(`{"metadata": {"name": "m%03d", "labels": {"last": "%v"}}}`, i, i == 500), nil)
	}
	as := func(token string) *kube.Client {
		cluster := fmt.Sprintf("server: %q, certificate-authority: %q", server.URL, server.CAFile)
		client, err := open(newPool(), write(t, t.TempDir(), "config", kubeconfig(cluster, "token: "+token)), "")
		must(t, err)
		return client
	}
	admin := as(server.Token)

	t.Run("a list has all pages, and obeys its selector", func(t *testing.T) {
		var all []configMap
		server.Requests(t)
		must(t, admin.List(t.Context(), maps, "", &all))
		if requests := server.Requests(t)["list configmaps shop"]; len(all) != 501 || all[500].Metadata.Name != "m500" || requests != 2 {
			t.Errorf("%d items in %d requests", len(all), requests)
		}
		for selector, want := range map[string]int{"last in (true)": 1, "last=never": 0} {
			if err := admin.List(t.Context(), maps, selector, &all); err != nil || len(all) != want {
				t.Errorf("%s: %d items, error %v", selector, len(all), err)
			}
		}
	})
	t.Run("a patch is stored only if it is current, known and meant", func(t *testing.T) { patchesAreChecked(t, admin, maps) })
	t.Run("a missing right and a wrong token are named", func(t *testing.T) {
		server.Must(t, http.MethodPost, "/api/v1/namespaces/shop/serviceaccounts", `{"metadata": {"name": "nobody"}}`, nil)
		err := as(server.ServiceAccountToken(t, "shop", "nobody")).List(t.Context(), maps, "", new([]configMap))
		wantError(t, err, `on cluster shop: configmaps is forbidden: User "system:serviceaccount:shop:nobody" cannot list`)
		if !kube.IsForbidden(err) {
			t.Error("it does not count as forbidden")
		}
		wantError(t, as(secret).Get(t.Context(), maps, "m000", new(any)), "does not accept the credentials")
	})
	t.Run("it tells its versions and its time", func(t *testing.T) {
		for group, want := range map[string][]string{"apps": {"v1"}, "cluster.x-k8s.io": nil} {
			if got, err := admin.Versions(t.Context(), group); err != nil || !slices.Equal(got, want) {
				t.Errorf("%s: %v, error %v", group, got, err)
			}
		}
		if skew, known := admin.ClockSkew(); !known || skew.Abs() > time.Minute {
			t.Errorf("skew %v, known %v", skew, known)
		}
	})
}

func patchesAreChecked(t *testing.T, admin *kube.Client, maps kube.Collection) {
	var read, stored configMap
	must(t, admin.Get(t.Context(), maps, "m000", &read))
	patch := func(field, value string, options kube.PatchOptions) error {
		body := map[string]map[string]string{"metadata": {"resourceVersion": read.Metadata.ResourceVersion}, field: {"a": value}}
		return admin.Patch(t.Context(), maps, "m000", body, options, &stored)
	}
	must(t, patch("data", "dry", kube.PatchOptions{DryRun: true}))
	wantError(t, patch("dtaa", "misspelt", kube.PatchOptions{}), `unknown field "dtaa"`)
	must(t, patch("data", "meant", kube.PatchOptions{}))
	if err := patch("data", "stale", kube.PatchOptions{}); !kube.IsConflict(err) || errors.Is(err, kube.ErrUnknownOutcome) {
		t.Errorf("a stale patch: %v", err)
	}
	must(t, admin.Get(t.Context(), maps, "m000", &read))
	if read.Data["a"] != "meant" || stored.Data["a"] != "meant" || !slices.Contains(read.Metadata.ManagedFields, struct{ Manager string }{"drover"}) {
		t.Errorf("read %+v, and the reply was %+v", read, stored)
	}
}
