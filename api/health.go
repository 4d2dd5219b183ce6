package api

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/intake/intake/api/schema"
	"github.com/intake/intake/internal/access"
)

const checkTimeout = 3 * time.Second

type check struct {
	name string
	run  func(context.Context) error
}

// DependsOn adds a dependency for /readyz to check.
func (a *API) DependsOn(name string, run func(context.Context) error) {
	a.checks = append(a.checks, check{name, run})
}

func (a *API) mountHealth() {
	a.Handle("GET /healthz", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, "application/json", map[string]bool{"alive": true})
	}))
	a.Handle("GET /readyz", http.HandlerFunc(a.serveReadiness))
	answer(group{API: a, tag: "Deployment"}, operation{id: "get-info", route: "GET /api/info", policy: public, summary: "Describe this deployment"},
		func(context.Context, access.Scope, *noInput) (schema.Info, error) { return a.Info, nil })
}

// serveReadiness names what is down. Why is for the log, since anyone may ask.
func (a *API) serveReadiness(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), checkTimeout)
	defer cancel()
	faults := make([]error, len(a.checks))
	var running sync.WaitGroup
	for i, c := range a.checks {
		running.Go(func() { faults[i] = c.run(ctx) })
	}
	running.Wait()

	readiness, status := schema.Readiness{Ready: true, Down: []string{}}, http.StatusOK
	for i, fault := range faults {
		if fault != nil {
			a.Log.WarnContext(ctx, "a dependency is down", "dependency", a.checks[i].name, "error", fault)
			readiness, status = schema.Readiness{Down: append(readiness.Down, a.checks[i].name)}, http.StatusServiceUnavailable
		}
	}
	writeJSON(w, status, "application/json", readiness)
}
