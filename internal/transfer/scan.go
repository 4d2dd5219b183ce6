package transfer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/intake/intake/api/schema"
	"github.com/intake/intake/internal/bagit/checksums"
	"github.com/intake/intake/internal/clamd"
)

const (
	// maxBreaks is how often a scanner that is up may break off one file.
	maxBreaks    = 5
	outagePause  = 500 * time.Millisecond
	mostReported = 100
)

// finding is a file that isn't known to be clean.
type finding struct {
	Path   string `json:"path"` // from the top of the bag
	Reason string `json:"reason"`

	submitted string
}

// scanning is one pass over a payload, which reads each file once for both the scanner and its checksums.
type scanning struct {
	*job
	*payload
	step           *progress
	outage, unsafe sync.Once // each cause of a wait is told once

	scanner string
	files   int64

	mu                  sync.Mutex
	infected, unscanned []finding
}

// scan returns a pass in which every file was clean, or was let through unscanned.
func (j *job) scan(ctx context.Context, of *payload) (*scanning, error) {
	step, err := j.begin(ctx, stepScan)
	if err != nil {
		return nil, err
	}
	s := &scanning{job: j, payload: of, step: step}
	j.scanners.Recheck(ctx) // it may have been restarted with other settings while it was idle
	err = s.patiently(ctx, func(_ *clamd.Client, version string) error {
		s.scanner = version
		return nil
	})
	if err != nil {
		return nil, err
	}
	// An infected file is reason enough, whatever stopped the pass after it.
	if err := s.all(ctx); err != nil && (len(s.infected) == 0 || ctx.Err() != nil) {
		return nil, err
	}
	return s, s.judge()
}

func (s *scanning) all(ctx context.Context) error {
	for file := range s.ledger.Files() {
		s.files++
		s.step.total.Add(file.Size)
	}
	group, running := errgroup.WithContext(ctx)
	for file := range s.largestFirst {
		if s.scans.Acquire(running, 1) != nil {
			break
		}
		group.Go(func() error {
			defer s.scans.Release(1)
			if err := s.patiently(running, func(scanner *clamd.Client, _ string) error { return s.one(running, scanner, file) }); err != nil {
				return fmt.Errorf("scan %.300q: %w", file.Path, err)
			}
			s.step.done.Add(file.Size)
			return nil
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

func (s *scanning) one(ctx context.Context, scanner *clamd.Client, file numbered) error {
	inBag := s.layout.Path(file.Path)
	f, err := s.bag.Open(inBag)
	if err != nil {
		return err
	}
	defer f.Close()
	hasher := checksums.NewHasher(s.ledger.Needs(file.Path) | checksums.SHA256)
	hashed := io.TeeReader(cancellable{ctx, f}, hasher)
	verdict, err := scanner.Scan(ctx, hashed)
	if err != nil {
		return err
	}
	// Such a scanner would say the same of any file, so under allow-unscannable it would pass them all.
	if verdict.Malfunction {
		return fmt.Errorf("%s: ask the operator to read its log, then resubmit", verdict.Reason)
	}
	if !verdict.Clean() {
		s.record(verdict, finding{Path: inBag, submitted: file.Path})
		if verdict.Status == clamd.Infected || !s.allowsUnscannable() {
			return nil
		}
		if _, err := io.Copy(io.Discard, hashed); err != nil { // the scanner may have stopped early
			return err
		}
	}
	return s.keep(file, hasher.Sums())
}

func (s *scanning) record(verdict clamd.Verdict, f finding) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if verdict.Status == clamd.Infected {
		f.Reason = verdict.Signature
		s.infected = append(s.infected, f)
	} else {
		f.Reason = verdict.Reason
		s.unscanned = append(s.unscanned, f)
	}
}

// patiently waits out an outage of the scanner, since what has been scanned may
// have taken hours. One that comes back is used only once it has passed its probe.
func (s *scanning) patiently(ctx context.Context, try func(scanner *clamd.Client, version string) error) error {
	for breaks := 0; ; s.scanners.Recheck(ctx) {
		switch err := s.scanners.Use(ctx, try); {
		case errors.Is(err, clamd.ErrNoneUsable):
			s.sayWhyWaiting(ctx, err)
		case !errors.Is(err, clamd.ErrUnavailable):
			return err
		default:
			s.sayWhyWaiting(ctx, err)
			if breaks++; breaks == maxBreaks {
				return fmt.Errorf("the scanner broke off %d times: ask the operator to read its log, then resubmit", breaks)
			}
		}
		select {
		case <-time.After(outagePause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *scanning) sayWhyWaiting(ctx context.Context, cause error) {
	once, note := &s.outage, "the scanner was unavailable, and the scan waited for it"
	if errors.Is(cause, clamd.ErrUnsafe) {
		once, note = &s.unsafe, "the scanner was set to pass files that it can't scan, and the scan waited for the operator to mend that"
	}
	once.Do(func() {
		s.config.Log.WarnContext(ctx, "a transfer is waiting for the scanner", "transfer", s.lease.ID, "error", cause)
		s.step.note("%s", note)
	})
}

func (s *scanning) allowsUnscannable() bool {
	return s.config.AllowUnscannable && s.row.ProcessingConfig == schema.ProcessingAllowUnscannable
}

func (s *scanning) judge() error {
	for _, found := range [][]finding{s.infected, s.unscanned} {
		slices.SortFunc(found, func(a, b finding) int { return strings.Compare(a.Path, b.Path) })
	}
	switch {
	case len(s.infected) > 0:
		return verdictError{schema.FailureInfected, s.infected, "%q is infected: %s"}
	case len(s.unscanned) > 0 && !s.allowsUnscannable():
		return verdictError{schema.FailureUnscannable, s.unscanned, "%q could not be scanned, as %s: take it out, or resubmit under allow-unscannable"}
	}
	for _, f := range s.unscanned {
		s.step.note("%q is stored unscanned, as %s", f.submitted, f.Reason)
	}
	return nil
}

// verdictError fails a transfer for what the scanner said of its files, a line for each.
type verdictError struct {
	failure schema.TransferFailure
	found   []finding
	format  string
}

func (e verdictError) Error() string {
	var lines []string
	for _, f := range e.found[:min(len(e.found), mostReported)] {
		lines = append(lines, fmt.Sprintf(e.format, f.submitted, f.Reason))
	}
	if more := len(e.found) - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(lines, "\n")
}

type cancellable struct {
	ctx context.Context
	io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.Reader.Read(p)
}
