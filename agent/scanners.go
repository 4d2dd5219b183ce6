package agent

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/intake/intake/internal/clamd"
	"github.com/intake/intake/internal/wire"
)

// finding is what became of an attempt to scan a file. The content is whole only
// with a clean or infected verdict. An error that is no failure yet came from the file.
type finding struct {
	verdict clamd.Verdict
	content content
	err     error
}

// examine scans, hashes and checks a file in one pass.
func (j *job) examine(ctx context.Context, open func() (io.ReadCloser, error)) (found finding) {
	err := j.withScanner(ctx, func(scanner *clamd.Client, version string) error {
		source, err := open()
		if err != nil {
			return err
		}
		defer source.Close()
		check := newCheck()
		if found.verdict, err = scanner.Scan(ctx, io.TeeReader(source, check)); err == nil {
			j.noteEngine(version)
		}
		found.content = check.content()
		return err
	})
	switch {
	case errors.Is(err, clamd.ErrUnavailable):
		err = fail(wire.ScannerUnavailable, err, "the virus scanner did not answer for %s. Ask the operator, then retry", j.config.ScannerWait)
	case errors.Is(err, clamd.ErrNoneUsable):
		err = fail(wire.ScannerUnavailable, err, "the virus scanner is not set up to be trusted. Ask the operator to look at the agent's log, then retry")
	}
	found.err = err
	return found
}

const betweenEngines = "; "

// noteEngine takes a clamd's version, or what engine returned in an earlier run.
func (j *job) noteEngine(versions string) {
	for version := range strings.SplitSeq(versions, betweenEngines) {
		j.engines.Store(version, nil)
	}
}

// engine names each version of clamd that has given this upload a verdict.
func (j *job) engine() string {
	var versions []string
	for version := range j.engines.Range {
		versions = append(versions, version.(string))
	}
	slices.Sort(versions)
	return strings.Join(versions, betweenEngines)
}

// awaitScanner returns the version of a clamd that can be used.
func (a *Agent) awaitScanner(ctx context.Context) (version string, err error) {
	err = a.withScanner(ctx, func(_ *clamd.Client, its string) error {
		version = its
		return nil
	})
	return version, err
}

// withScanner repeats use while no clamd is available, for ScannerWait at most.
func (a *Agent) withScanner(ctx context.Context, use func(scanner *clamd.Client, version string) error) error {
	err := a.scanners.Use(ctx, use)
	if !errors.Is(err, clamd.ErrUnavailable) {
		return err
	}
	a.config.Log.WarnContext(ctx, "waiting for the scanner", "for", a.config.ScannerWait, "error", err)
	deadline := time.Now().Add(a.config.ScannerWait)
	for try := 0; errors.Is(err, clamd.ErrUnavailable) && time.Now().Before(deadline); try++ {
		if err = backOff(ctx, try); err == nil {
			a.scanners.Recheck(ctx)
			err = a.scanners.Use(ctx, use)
		}
	}
	return err
}
