// Package study owns searches, their studies, the record of their delivered
// files, and the links between the two. It knows nothing of uploads.
package study

import "github.com/intake/intake/db"

// Service is the study domain.
type Service struct {
	db    *db.DB
	links Links
	// importing holds a token for each import that is under way.
	importing chan struct{}
}

// New returns the service on d.
func New(d *db.DB, links Links) *Service {
	return &Service{db: d, links: links, importing: make(chan struct{}, importsAtOnce)}
}
