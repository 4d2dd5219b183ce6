package study

import (
	"context"

	"github.com/intake/intake/api/schema"
	"github.com/intake/intake/db"
	"github.com/intake/intake/internal/access"
	"github.com/intake/intake/internal/paging"
)

// Studies lists a search's studies in the order in which they were imported.
func (s *Service) Studies(ctx context.Context, scope access.Scope, page paging.Request) (schema.Page[schema.Study], error) {
	rows, err := db.Get(ctx, s.db, scope.Actor, func(tx *db.Tx) ([]db.Study, error) {
		return tx.ListStudies(ctx, db.ListStudiesParams{SearchID: scope.SearchID, After: page.After(), Most: page.Most()})
	})
	return paging.Of(page, rows, func(row db.Study) (int64, schema.Study) { return row.Seq, s.publicStudy(scope, row) }), err
}

// Paths lists every study that names a file or a web address.
func (s *Service) Paths(ctx context.Context, scope access.Scope) ([]schema.StudyPath, error) {
	rows, err := db.Get(ctx, s.db, scope.Actor, func(tx *db.Tx) ([]db.ListStudiesToMatchRow, error) {
		return tx.ListStudiesToMatch(ctx, scope.SearchID)
	})
	paths := make([]schema.StudyPath, 0, len(rows))
	for _, row := range rows {
		if path := relativePath(row.PDFPaths, row.PDFAddress); path != "" {
			paths = append(paths, schema.StudyPath{StudyRef: ref(row), PDFRelativePath: path, PDFPaths: row.PDFPaths, DeliveredPath: orEmpty(row.DeliveredPath)})
		}
	}
	return paths, err
}

func (s *Service) publicStudy(scope access.Scope, row db.Study) schema.Study {
	path, delivered := relativePath(row.PDFPaths, row.PDFAddress), orEmpty(row.DeliveredPath)
	return schema.Study{
		ID: row.ID, CustomID: row.CustomID, Title: row.Title, Authors: row.Authors, Year: row.Year, DOI: row.DOI,
		PDFRelativePath: path, PDFPaths: row.PDFPaths, DeliveredPath: delivered, DeliveredAt: row.DeliveredAt,
		PDFURL: s.links.PDFURL(scope.ProjectID, scope.SearchID, delivered, path),
	}
}

func relativePath(paths []string, address string) string {
	if len(paths) > 0 {
		return paths[0]
	}
	return address
}

func ref(row db.ListStudiesToMatchRow) schema.StudyRef {
	return schema.StudyRef{ID: row.ID, CustomID: row.CustomID, Title: row.Title}
}

func orEmpty(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}
