package agent

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/intake/intake/api/schema"
	"github.com/intake/intake/internal/archive"
	"github.com/intake/intake/internal/clamd"
	"github.com/intake/intake/internal/wire"
)

// errInfected ends the work without a failure: the files' outcomes say it all.
var errInfected = errors.New("malware was found")

// scan gives every undecided file to clamd, straight from the ZIP. It goes on
// past a hit, so that one report names all that the uploader must mend.
func (j *job) scan(ctx context.Context) (err error) {
	// Again for each upload, since clamd may have restarted with other settings.
	if j.engine, err = j.probeScanner(ctx); err != nil {
		return j.scannerFailure(err)
	}
	// Largest first, so that no core idles while another finishes a long one.
	files := j.undecided()
	slices.SortStableFunc(files, func(a, b *file) int { return cmp.Compare(b.entry.Size, a.entry.Size) })
	if err := inParallel(ctx, j.config.ScanWorkers, files, j.scanEntry); err != nil {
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
	verdict, content, err := j.examine(ctx, f.entry.Open)
	switch {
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

// examine scans, hashes and checks a file in one pass. The content is whole only
// with a clean or infected verdict. An error that is no failure yet came from the file.
func (j *job) examine(ctx context.Context, open func() (io.ReadCloser, error)) (verdict clamd.Verdict, seen content, err error) {
	select {
	case j.scanSlots <- struct{}{}:
		defer func() { <-j.scanSlots }()
	case <-ctx.Done():
		return verdict, seen, context.Cause(ctx)
	}
	err = j.outlastOutage(ctx, func(again bool) error {
		if again {
			if err := j.scanner.Probe(ctx); err != nil {
				return err
			}
		}
		source, err := open()
		if err != nil {
			return err
		}
		defer source.Close()
		check := newCheck()
		verdict, err = j.scanner.Scan(ctx, io.TeeReader(source, check))
		seen = check.content()
		return err
	})
	if errors.Is(err, clamd.ErrUnavailable) || errors.Is(err, clamd.ErrUnsafe) {
		err = j.scannerFailure(err)
	}
	return verdict, seen, err
}

// probeScanner proves that clamd owns up to what it can't scan, and returns its version.
func (a *Agent) probeScanner(ctx context.Context) (version string, err error) {
	err = a.outlastOutage(ctx, func(bool) (err error) {
		if err = a.scanner.Probe(ctx); err == nil {
			version, err = a.scanner.Version(ctx)
		}
		return err
	})
	return version, err
}

// outlastOutage repeats use while clamd is unavailable, for ScannerWait at most.
func (a *Agent) outlastOutage(ctx context.Context, use func(again bool) error) error {
	err := use(false)
	if !errors.Is(err, clamd.ErrUnavailable) {
		return err
	}
	a.config.Log.Warn("waiting for the scanner", "for", a.config.ScannerWait, "error", err)
	deadline := time.Now().Add(a.config.ScannerWait)
	for try := 0; errors.Is(err, clamd.ErrUnavailable) && time.Now().Before(deadline); try++ {
		if err = backOff(ctx, try); err == nil {
			err = use(true)
		}
	}
	return err
}

func (a *Agent) scannerFailure(err error) error {
	if errors.Is(err, clamd.ErrUnavailable) {
		return fail(wire.ScannerUnavailable, err, "the virus scanner did not answer for %s. Ask the operator, then retry", a.config.ScannerWait)
	}
	return fail(wire.ScannerUnavailable, err, "the virus scanner is not set up to be trusted. Ask the operator to look at the agent's log, then retry")
}
