package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/intake/intake/api/schema"
	"github.com/intake/intake/internal/archive"
	"github.com/intake/intake/internal/clamd"
	"github.com/intake/intake/internal/wire"
)

// errInfected ends the work without a failure: the files' outcomes say it all.
var errInfected = errors.New("malware was found")

// scan gives every undecided file to clamd, straight from the ZIP. It goes on
// past a hit, so that one report names all that the uploader must mend.
func (j *job) scan(ctx context.Context) error {
	// Largest first, so that no core idles while another finishes a long one.
	files := j.undecided()
	slices.SortStableFunc(files, func(a, b *file) int { return cmp.Compare(b.entry.Size, a.entry.Size) })
	if err := inParallel(ctx, j.scanners.Size(), files, j.scanEntry); err != nil {
		return err
	}
	j.reached(atScanned)

	var unscanned []string
	for _, f := range j.undecided() {
		if f.content.sha256 == "" {
			unscanned = append(unscanned, quote(f.Path)+" "+f.Detail)
		}
	}
	if len(unscanned) > 0 {
		return fail(wire.ScanFailed, nil, "%s. Leave out what can't be scanned, or ask the operator", firstFew(unscanned))
	}
	if slices.ContainsFunc(files, func(f *file) bool { return f.Outcome == schema.OutcomeInfected }) {
		return errInfected
	}
	return nil
}

func (j *job) scanEntry(ctx context.Context, f *file) error {
	found, begun := j.headStart.found(f.entry)
	if !begun {
		found = j.examine(ctx, f.entry.Open)
	}
	switch verdict, content, err := found.verdict, found.content, found.err; {
	case errors.Is(err, archive.ErrEncrypted), errors.Is(err, archive.ErrUnsupported):
		f.settle(schema.OutcomeInvalid, "could not be scanned: "+err.Error())
	case err != nil:
		return archiveFailure(err, quote(f.Path))
	case verdict.Status == clamd.Infected:
		f.settle(schema.OutcomeInfected, verdict.Signature)
		f.SHA256 = content.sha256
	case verdict.Status == clamd.Encrypted:
		f.settle(schema.OutcomeInvalid, "could not be scanned: "+verdict.Reason+"; save a copy without the password")
	case !verdict.Clean():
		f.Detail = "could not be scanned: " + verdict.Reason
	case content.notPDF != nil:
		f.settle(schema.OutcomeInvalid, content.notPDF.Error())
	default:
		f.content = content
	}
	j.lease.advance(func(p *wire.Progress) { p.FilesScanned++ })
	return nil
}
