//go:build linux

package chaos

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/google/uuid"

	"github.com/intake/intake/api/schema"
)

var uploadRanks = map[schema.UploadStatus]int{
	schema.UploadUploading: 1, schema.UploadCompleting: 2, schema.UploadUploaded: 3, schema.UploadScanning: 4,
	schema.UploadCopying: 5, schema.UploadFinalizing: 6, schema.UploadAborting: 6,
	schema.UploadComplete: lastRank, schema.UploadFailed: lastRank, schema.UploadInfected: lastRank,
	schema.UploadAbandoned: lastRank, schema.UploadCancelled: lastRank,
}

// excuses are the only failures of a sound folder that faults can explain.
var excuses = []string{"disk-full", "storage-unavailable", "too-many-attempts"}

// admission is how a failure says that its report may lack files that were written.
var admission = regexp.MustCompile(`some files may have been written|may have written some files`)

// history is what a search's uploads have added up to.
type history struct {
	clean    map[string][]string // the hashes that may be at each path
	linked   map[string]bool     // delivered by an upload that completed
	doubtful map[string]bool     // perhaps written by one that admitted to an incomplete report
}

func newHistory() history {
	return history{map[string][]string{}, map[string]bool{}, map[string]bool{}}
}

func (k *checker) checkSearch(s *search) {
	ended := map[uuid.UUID]schema.Upload{}
	for _, up := range all(k, k.api.Uploads(k.ctx, s.ref)) {
		ended[up.ID] = up
		k.endings[fmt.Sprint("uploads ", up.Status, " ", causeOf(up.FailureReason))]++
	}
	h, disk := newHistory(), map[string]string{}
	batches := map[uuid.UUID][]*upload{}
	for _, up := range s.uploads {
		end, listed := ended[up.last().ID]
		delete(ended, end.ID)
		if !k.expect(listed, nothingIsLost, "upload %s is not in its search's history", up.last().ID) || !end.Status.Terminal() {
			return
		}
		k.expect(maps.Equal(disk, up.before), reportsAreTrue, "%s changed between two uploads, before %s", s.dir, end.ID)
		k.checkProgress(append(up.seen, end))
		k.checkEnding(up, end)
		k.checkReport(s, up, end, h)
		if up.signed != "" {
			k.parts = append(k.parts, up.signed)
		}
		if end.BatchID != nil {
			batches[*end.BatchID] = append(batches[*end.BatchID], up)
		}
		disk = up.after
	}
	for id, tries := range batches {
		k.checkBatch(s, id, tries)
	}
	for _, unheard := range ended {
		k.expect(unheard.Status == schema.UploadAbandoned, reportsAreTrue, "upload %s is %s, though nobody sent all of it", unheard.ID, unheard.Status)
	}
	k.expect(maps.Equal(disk, onDisk(s.dir)), reportsAreTrue, "%s changed after its last upload had ended", s.dir)
	for path, sha256 := range onDisk(s.dir) {
		k.kept[filepath.Join(s.dir, path)] = true
		k.expect(slices.Contains(h.clean[path], sha256), bytesAreRight, "%s/%s is no clean file of a clean upload", s.dir, path)
	}
	k.checkLinks(s, h)
}

func (k *checker) checkProgress(seen []schema.Upload) {
	for i, now := range seen[1:] {
		was := seen[i]
		k.expect(follows(uploadRanks, was.Status, now.Status) && (now.Revision > was.Revision || now.Revision == was.Revision && now.Status == was.Status) &&
			(now.Status.Aborted() || !was.Status.Aborted()) &&
			now.Progress.FilesScanned >= was.Progress.FilesScanned && now.Progress.FilesWritten >= was.Progress.FilesWritten,
			everythingEnds, "upload %s went from %s (revision %d, %v) to %s (revision %d, %v)", now.ID, was.Status, was.Revision, was.Progress, now.Status, now.Revision, now.Progress)
		k.expect(len(now.VerifiedParts) >= len(was.VerifiedParts), nothingIsLost, "upload %s forgot a verified part", now.ID)
	}
}

func (k *checker) checkEnding(up *upload, end schema.Upload) {
	cause := causeOf(end.FailureReason)
	switch end.Status {
	case schema.UploadComplete, schema.UploadInfected:
		k.expect(up.files.holds(infected) == (end.Status == schema.UploadInfected), bytesAreRight, "upload %s is wrongly %s", end.ID, end.Status)
	case schema.UploadFailed:
		k.expect(slices.Contains(excuses, cause), nothingIsLost, "upload %s failed: %s", end.ID, *end.FailureReason)
	default:
		handedOver := slices.ContainsFunc(up.seen, func(u schema.Upload) bool { return u.Status != schema.UploadUploading && !u.Status.Aborted() })
		k.expect(!handedOver && cause != "completion-failed", nothingIsLost, "upload %s was handed over whole, and yet is %s (%s)", end.ID, end.Status, cause)
		k.expect(up.cancelAsked || end.Status != schema.UploadCancelled, reportsAreTrue, "nobody cancelled upload %s", end.ID)
	}
}

func (k *checker) checkReport(s *search, up *upload, end schema.Upload, h history) {
	if end.Status.Aborted() {
		k.expect(maps.Equal(up.before, up.after), reportsAreTrue, "upload %s is %s, but changed %s", end.ID, end.Status, s.dir)
		return
	}
	rows := all(k, k.api.Outcomes(k.ctx, s.ref, end.ID, ""))
	k.checkCounts(end.ID, end.Counts, rows)
	k.checkCSV(s, end, rows)
	k.checkRows(s, up, end, rows, h)
}

// checkRows holds each row against what the upload did to the disk.
func (k *checker) checkRows(s *search, up *upload, end schema.Upload, rows []schema.ReportRow, h history) {
	reported, missing := map[string]schema.Outcome{}, 0
	for _, row := range rows {
		if row.Outcome == schema.OutcomeMissing {
			missing++
			continue
		}
		_, sent := up.files[row.Path]
		k.expect(sent && reported[row.Path] == "", reportsAreTrue, "upload %s has a spare row for %s", end.ID, row.Path)
		reported[row.Path] = row.Outcome
	}
	up.reported = reported
	complete, failed := end.Status == schema.UploadComplete, end.Status == schema.UploadFailed
	admits := end.FailureReason != nil && admission.MatchString(*end.FailureReason)
	for path, f := range up.files {
		if f.nature == clean && !up.files.holds(infected) {
			h.clean[path] = append(h.clean[path], f.sha256)
		}
		outcome, after := up.due(path)
		switch said := reported[path]; {
		case said == schema.OutcomeUnmatched && path == unmatchedPath, said == outcome && (path != unmatchedPath || !complete):
			k.expect(up.after[path] == after, reportsAreTrue, "upload %s reports %s as %s, but the disk has other bytes", end.ID, path, said)
			if complete && f.nature == clean && path != unmatchedPath {
				h.linked[path] = true
			}
			if f.nature == clean {
				delete(h.doubtful, path)
			}
		// A file that was not sent, as the search had it on record, is withheld if the disk has another.
		case said == schema.OutcomeWithheld && (failed || f.nature == clean && (!complete || h.doubtful[path])), said == "" && failed:
			if up.after[path] != up.before[path] {
				h.doubtful[path] = true
				k.expect(admits, reportsAreTrue, "upload %s (%s) wrote %s, but reports it as %q", end.ID, end.Status, path, said)
			}
		default:
			k.expect(false, reportsAreTrue, "upload %s (%s, %s) reports %s as %q, not as %s", end.ID, end.Status, up.policy, path, said, outcome)
		}
	}
	// After each upload, since a later one may replace the evidence.
	for path, sha256 := range up.after {
		k.expect(slices.Contains(h.clean[path], sha256), bytesAreRight, "after upload %s, %s/%s is no clean file of a clean upload", end.ID, s.dir, path)
	}
	for path, was := range up.before {
		_, sent := up.files[path]
		k.expect(up.after[path] == was || sent && up.after[path] != "", nothingIsLost, "%s/%s was lost during upload %s", s.dir, path, end.ID)
	}
	k.expect(missing == studies-len(h.linked), reportsAreTrue, "upload %s reports %d studies as missing, not %d", end.ID, missing, studies-len(h.linked))
}

// due returns a file's outcome if the upload gets as far as it, and the hash that is then on disk.
func (up *upload) due(path string) (schema.Outcome, string) {
	f, was := up.files[path], up.before[path]
	switch {
	case f.nature == infected:
		return schema.OutcomeInfected, was
	case f.nature == unscannable:
		return schema.OutcomeInvalid, was
	case was == "":
		return schema.OutcomeCopied, f.sha256
	case up.policy == schema.SkipExisting, up.policy == schema.ReplaceIfDiffers && was == f.sha256:
		return schema.OutcomeSkipped, was
	}
	return schema.OutcomeReplaced, f.sha256
}

func (k *checker) checkCounts(of uuid.UUID, counts *schema.Counts, rows []schema.ReportRow) {
	n := map[schema.Outcome]int{}
	for _, row := range rows {
		n[row.Outcome]++
	}
	counted := schema.Counts{
		Total: len(rows) - n["missing"], Copied: n["copied"], Skipped: n["skipped"], Replaced: n["replaced"], Unmatched: n["unmatched"],
		Invalid: n["invalid"], Infected: n["infected"], Withheld: n["withheld"], Missing: n["missing"],
	}
	k.expect(counts != nil && *counts == counted, reportsAreTrue, "the report of %s has the counts %+v, and its rows come to %+v", of, counts, counted)
}

func (k *checker) checkCSV(s *search, end schema.Upload, rows []schema.ReportRow) {
	k.kept[fmt.Sprintf("Projects/%s/Bulk PDF Uploads/reports/%s.csv", k.project, end.ID)] = true
	lines, err := answer(k, func() ([][]string, error) {
		var report bytes.Buffer
		if err := k.api.DownloadReport(k.ctx, s.ref, end.ID, &report); err != nil {
			return nil, err
		}
		return csv.NewReader(&report).ReadAll()
	})
	if k.expect(err == nil && len(lines) > 0, nothingIsLost, "upload %s has no report: %v", end.ID, err) {
		same := slices.EqualFunc(lines[1:], rows, func(line []string, row schema.ReportRow) bool {
			return line[0] == row.Path && line[2] == string(row.Outcome)
		})
		k.expect(same, reportsAreTrue, "upload %s's CSV differs from its rows", end.ID)
	}
}

func (k *checker) checkLinks(s *search, h history) {
	disk := onDisk(s.dir)
	listed := all(k, k.api.Studies(k.ctx, s.ref, schema.StudyFilter{}))
	k.expect(len(listed) == studies, nothingIsLost, "search %s has %d studies", s.ref.SearchID, len(listed))
	for _, study := range listed {
		path := study.PDFRelativePath
		if study.PDFURL == "" {
			k.expect(!h.linked[path], nothingIsLost, "%s/%s was delivered, but its study has no link", s.dir, path)
			continue
		}
		k.endings[linksFollowed]++
		k.expect(h.linked[path], bytesAreRight, "%s was delivered by no upload that completed", study.PDFURL)
		served, err := answer(k, func() ([]byte, error) {
			_, body, err := k.request(k.ctx, http.MethodGet, study.PDFURL, k.signedIn(), nil, 0)
			return body, err
		})
		k.expect(err == nil && hash(served) == disk[path], bytesAreRight, "%s gives %v", study.PDFURL, cmp.Or[any](err, "other bytes"))
	}
	for _, recorded := range all(k, k.api.Files(k.ctx, s.ref, false)) {
		k.expect(recorded.SHA256 == disk[recorded.Path] || h.doubtful[recorded.Path], reportsAreTrue, "%s/%s is not the file that is on record", s.dir, recorded.Path)
	}
}
