package server

import (
	"github.com/intake/intake/internal/audit"
	"github.com/intake/intake/internal/study"
)

func (s *Server) addAudits(documents, bags audit.Shelf) {
	audits := audit.New(audit.Config{
		Settings: s.settings.Audits, DB: s.DB, Scanner: s.Scanner, SweepInterval: s.settings.SweepInterval,
		PDFs: study.Shelf{DB: s.DB, Output: s.FilesDir}.Audit, Documents: documents, Bags: bags,
	})
	s.api.MountAudits(audits)
	s.jobs.AddAudits(audits, s.settings.SweepInterval)
	if s.settings.Audits.AuditRescan && s.Scanner == nil {
		s.refuse("--audit-rescan needs --clamd")
	}
}
