package transfer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/intake/intake/api/schema"
	"github.com/intake/intake/internal/bagit"
	"github.com/intake/intake/internal/bagit/checksums"
	"github.com/intake/intake/internal/clamd"
	"github.com/intake/intake/internal/transfer/content"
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
	bag    *os.Root
	ledger *checksums.Ledger
	layout content.Layout
	step   *progress
	outage sync.Once

	scanner string
	payload []bagit.PayloadFile

	mu                  sync.Mutex
	infected, unscanned []finding
}

// scan returns a pass in which every file was clean, or was let through unscanned.
func (j *job) scan(ctx context.Context, bag *os.Root, ledger *checksums.Ledger, layout content.Layout) (*scanning, error) {
	step, err := j.begin(ctx, stepScan)
	if err != nil {
		return nil, err
	}
	s := &scanning{job: j, bag: bag, ledger: ledger, layout: layout, step: step}
	err = s.patiently(ctx, func() (err error) {
		s.scanner, err = j.config.Scanner.Version(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	if j.config.TestSignatures {
		s.scanner += " (test signature only)"
	}
	// An infected file is reason enough, whatever stopped the pass after it.
	if err := s.all(ctx); err != nil && (len(s.infected) == 0 || ctx.Err() != nil) {
		return nil, err
	}
	return s, s.judge()
}

// all scans the largest files first, so that the last one doesn't run alone for long.
func (s *scanning) all(ctx context.Context) error {
	files := slices.SortedStableFunc(s.ledger.Files(), func(a, b checksums.File) int { return cmp.Compare(b.Size, a.Size) })
	s.payload = make([]bagit.PayloadFile, len(files))
	for _, file := range files {
		s.step.total.Add(file.Size)
	}
	group, running := errgroup.WithContext(ctx)
	for i, file := range files {
		if s.scans.Acquire(running, 1) != nil {
			break
		}
		group.Go(func() error {
			defer s.scans.Release(1)
			s.payload[i] = bagit.PayloadFile{Path: s.layout.Path(file.Path), Size: file.Size}
			if err := s.patiently(running, func() error { return s.one(running, file.Path, &s.payload[i]) }); err != nil {
				return fmt.Errorf("scan %.300q: %w", file.Path, err)
			}
			s.step.done.Add(file.Size)
			return nil
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

func (s *scanning) one(ctx context.Context, submitted string, file *bagit.PayloadFile) error {
	f, err := s.bag.Open(file.Path)
	if err != nil {
		return err
	}
	defer f.Close()
	hasher := checksums.NewHasher(s.ledger.Needs(submitted) | checksums.SHA256)
	hashed := io.TeeReader(cancellable{ctx, f}, hasher)
	verdict, err := s.config.Scanner.Scan(ctx, hashed)
	if err != nil {
		return err
	}
	if !verdict.Clean() {
		s.record(verdict, finding{Path: file.Path, submitted: submitted})
		if verdict.Status == clamd.Infected || !s.allowsUnscannable() {
			return nil
		}
		if _, err := io.Copy(io.Discard, hashed); err != nil { // the scanner may have stopped early
			return err
		}
	}
	sums := hasher.Sums()
	s.ledger.Record(submitted, sums)
	copy(file.SHA256[:], sums[checksums.SHA256])
	return nil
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

// patiently waits out an outage of the scanner, since what has been scanned may have taken hours.
func (s *scanning) patiently(ctx context.Context, try func() error) error {
	for breaks := 1; ; breaks++ {
		err := try()
		if !errors.Is(err, clamd.ErrUnavailable) {
			return err
		}
		s.outage.Do(func() {
			s.config.Log.WarnContext(ctx, "a transfer is waiting for the scanner", "transfer", s.lease.ID, "error", err)
			s.step.note("the scanner was unavailable, and the scan waited for it")
		})
		if breaks == maxBreaks {
			return fmt.Errorf("the scanner broke off %d times: ask the operator to read its log, then resubmit", breaks)
		}
		for up := false; !up; up = s.config.Scanner.Ping(ctx) == nil {
			select {
			case <-time.After(outagePause):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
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
