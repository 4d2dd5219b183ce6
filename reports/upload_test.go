package reports_test

import (
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/intake/intake/api/schema"
	"github.com/intake/intake/reports"
)

func TestUploadReportJoinsStudiesAndQuotesCells(t *testing.T) {
	one, two := uuid.New(), uuid.New()
	var out strings.Builder
	require.NoError(t, reports.Upload(&out, []schema.ReportRow{{
		Path: "É, a.pdf", NormalizedPath: "é, a.pdf", Outcome: schema.OutcomeCopied,
		Studies: []schema.StudyRef{{ID: one, Title: `The "wet" one`}, {ID: two, Title: "Dry"}},
	}}))
	assert.Equal(t, "\ufefffile_path,normalized_path,outcome,study_id,study_title,detail\r\n"+
		`"É, a.pdf","é, a.pdf",copied,`+one.String()+"; "+two.String()+`,"The ""wet"" one; Dry",`+"\r\n", out.String())
}

func TestCellsThatLookLikeFormulasStayText(t *testing.T) {
	var out strings.Builder
	sheet := reports.NewSheet(&out, "h")
	sheet.Row("=1", "+1", "-1", "@a", "\t=1", "\r=1", "a=1", "")
	require.NoError(t, sheet.Close())
	assert.Equal(t, "\ufeffh\r\n'=1,'+1,'-1,'@a,'\t=1,\"'=1\",a=1,\r\n", out.String())
}
