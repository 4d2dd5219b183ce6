package api

import (
	"context"

	"github.com/intake/intake/api/schema"
	"github.com/intake/intake/internal/access"
	"github.com/intake/intake/internal/paging"
	"github.com/intake/intake/internal/study"
)

// MountStudies adds the routes of a search's studies.
func (a *API) MountStudies(studies *study.Service) {
	g := group{API: a, tag: "Studies"}

	answer(g, operation{id: "list-studies", route: "GET " + inSearch + "/studies", policy: access.ReadProject, summary: "List a search's studies"},
		func(ctx context.Context, scope access.Scope, in *paging.Request) (schema.Page[schema.Study], error) {
			return studies.Studies(ctx, scope, *in)
		})

	answer(g, operation{id: "list-pdf-paths", route: "GET " + inSearch + "/pdfPaths", policy: access.ReadProject, summary: "List every study that has a path, unpaged"},
		func(ctx context.Context, scope access.Scope, _ *noInput) ([]schema.StudyPath, error) {
			return studies.Paths(ctx, scope)
		})
}
