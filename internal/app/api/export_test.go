package api

import (
	"maps"
	"slices"

	"drover/internal/app/ordering"
)

// QueryNames returns the parameters that each operation takes, by its method and path.
func QueryNames() map[string][]string {
	form := new(Form).params()
	all := map[string]params{"POST /orders": form, "DELETE /orders/{id}": form.and(liftParams(&ordering.LiftRequest{}))}
	for _, q := range []Question{&Orders{}, &Status{}, &Explain{}, &Forecast{}, &History{}} {
		all["GET "+q.path()] = form.and(q.params())
	}
	names := map[string][]string{}
	for route, p := range all {
		names[route] = slices.Sorted(maps.Keys(p))
	}
	return names
}
