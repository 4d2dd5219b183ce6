//go:build linux

package chaos

import (
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"

	"github.com/intake/intake/api/schema"
)

// These give the checker a made-up ending, for harm that no removal brings about.

func (k *checker) broken() (guarantees []guarantee) {
	for _, v := range k.violations {
		guarantees = append(guarantees, v.of)
	}
	return guarantees
}

func reportOf(outcomes map[string]schema.Outcome) (rows []schema.ReportRow) {
	for path, outcome := range outcomes {
		rows = append(rows, schema.ReportRow{Path: path, Outcome: outcome})
	}
	return rows
}

func TestTheCheckerExcusesNothingOfAnInfectedFolder(t *testing.T) {
	good, bad := fileOf([]byte("good"), clean), fileOf([]byte("bad"), infected)
	gaveUp := schema.Upload{Status: schema.UploadFailed, FailureReason: new("too-many-attempts: some files may have been written")}
	caught := schema.Upload{Status: schema.UploadInfected}
	for name, c := range map[string]struct {
		end      schema.Upload
		outcomes map[string]schema.Outcome
		after    map[string]string
		breaks   []guarantee
	}{
		"nothing is wrong":          {caught, map[string]schema.Outcome{"good": "withheld", "bad": "infected"}, nil, nil},
		"the malware is not named":  {caught, map[string]schema.Outcome{"good": "withheld", "bad": "withheld"}, nil, []guarantee{reportsAreTrue}},
		"a clean file is delivered": {caught, map[string]schema.Outcome{"good": "copied", "bad": "infected"}, map[string]string{"good": good.sha256}, []guarantee{bytesAreRight}},
		"a failure writes malware":  {gaveUp, nil, map[string]string{"bad": bad.sha256}, []guarantee{bytesAreRight}},
	} {
		rows := reportOf(c.outcomes)
		for range studies {
			rows = append(rows, schema.ReportRow{Outcome: schema.OutcomeMissing})
		}
		var k checker
		k.checkRows(&search{}, &upload{files: folder{"good": good, "bad": bad}, after: c.after}, c.end, rows, newHistory())
		assert.Equal(t, c.breaks, k.broken(), name)
	}
}

func TestTheCheckerHoldsABatchToWhatItsUploadsDid(t *testing.T) {
	files := folder{"a": {}, "b": {}}
	tries := []*upload{
		{files: files, reported: map[string]schema.Outcome{"a": "replaced", "b": "withheld"}},
		{files: files}, // aborted
		{files: files, reported: map[string]schema.Outcome{"a": "skipped", "b": "copied"}},
	}
	for name, c := range map[string]struct {
		outcomes map[string]schema.Outcome
		breaks   []guarantee
	}{
		"nothing is wrong":   {map[string]schema.Outcome{"a": "replaced", "b": "copied"}, nil},
		"a write is skipped": {map[string]schema.Outcome{"a": "skipped", "b": "copied"}, []guarantee{reportsAreTrue}},
		"a row is stale":     {map[string]schema.Outcome{"a": "replaced", "b": "withheld"}, []guarantee{reportsAreTrue}},
		"a row is lacking":   {map[string]schema.Outcome{"a": "replaced"}, []guarantee{reportsAreTrue}},
	} {
		var k checker
		k.checkCombined(uuid.Nil, tries, reportOf(c.outcomes))
		assert.Equal(t, c.breaks, k.broken(), name)
	}
}
