package audit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"github.com/intake/intake/api/schema"
	"github.com/intake/intake/db"
	"github.com/intake/intake/internal/clamd"
	"github.com/intake/intake/internal/wire"
)

const (
	// readers leaves most of clamd's threads, and of the disk, to new files.
	readers      = 3
	mostProblems = 20
)

// These say less than their causes, which name the scanner's address.
var (
	errNoScanner     = errors.New("the scanner is unavailable, so only the hash was checked")
	errUnsafeScanner = errors.New("the scanner passes files that it has not scanned, so only the hash was checked")
)

// Turn is one step of an audit, as a Shelf sees it. It is safe for concurrent use.
type Turn struct {
	Actor db.Actor
	// ProjectID is nil for the whole organisation.
	ProjectID *uuid.UUID
	// After is the sequence number of the last thing that was checked.
	After int64
	// ScannerVersion is empty unless this is a rescan.
	ScannerVersion string

	scanner      *clamd.Client // nil unless this is a rescan
	scannerFault error

	mu                 sync.Mutex
	checked, unchecked int64
	problems           []string
}

func (s *Service) newTurn(ctx context.Context, actor db.Actor, row db.Audit) *Turn {
	turn := &Turn{Actor: actor, ProjectID: row.ProjectID, After: row.AfterSeq, ScannerVersion: row.Scanner, problems: row.Problems}
	if !row.Rescan {
		return turn
	}
	turn.scannerFault = errNoScanner
	if scanner := s.config.Scanner; scanner != nil {
		if err := scanner.Probe(ctx); errors.Is(err, clamd.ErrUnsafe) {
			turn.scannerFault = errUnsafeScanner
		} else if err == nil {
			if version, err := scanner.Version(ctx); err == nil {
				turn.scanner, turn.ScannerVersion, turn.scannerFault = scanner, version, nil
			}
		}
	}
	return turn
}

// Finding is what came of looking at one thing. Its zero value is a sound one.
type Finding struct {
	Fault schema.Fault
	// Detail completes "it is withheld, since".
	Detail string
	// Threat is the scanner's name for what it found.
	Threat string
	// Unchecked says why it can be neither passed nor withheld.
	Unchecked error
	// Unscanned says why a rescan has no verdict on it. Its hash has been checked all the same.
	Unscanned error
}

// The findings of a file that isn't as it was recorded.
var (
	Missing = Finding{Fault: schema.FaultMissing, Detail: "the stored file is gone"}
	Changed = Finding{Fault: schema.FaultChanged, Detail: "the stored file is no longer the one that arrived"}
)

// ErrUnscannable marks content that the scanner can't judge, such as an encrypted file.
var ErrUnscannable = errors.New("it could not be scanned")

// Read reads content to its end into digest, and in a rescan has it scanned on the way.
// The finding is the scanner's alone, and the error is that of reading.
func (t *Turn) Read(ctx context.Context, content io.Reader, digest io.Writer) (Finding, error) {
	passing := io.TeeReader(content, stoppable{ctx, digest})
	found := Finding{Unscanned: t.scannerFault}
	if t.scanner != nil {
		switch verdict, err := t.scanner.Scan(ctx, passing); {
		case errors.Is(err, clamd.ErrUnavailable) || verdict.Malfunction:
			found.Unscanned = errNoScanner
		case err != nil:
			return found, err
		case verdict.Status == clamd.Infected:
			found = Finding{Fault: schema.FaultInfected, Detail: verdict.Signature + " was found in it", Threat: verdict.Signature}
		case !verdict.Clean():
			found.Unscanned = fmt.Errorf("%w, as %s", ErrUnscannable, verdict.Reason)
		}
	}
	_, err := io.Copy(io.Discard, passing)
	return found, err
}

type stoppable struct {
	ctx context.Context
	io.Writer
}

func (s stoppable) Write(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	return s.Writer.Write(p)
}

// Look gives the finding on each of a few things, several at once.
func Look[Thing any](things []Thing, look func(Thing) Finding) []Finding {
	findings := make([]Finding, len(things))
	var group errgroup.Group
	group.SetLimit(readers)
	for i, thing := range things {
		group.Go(func() error {
			findings[i] = look(thing)
			return nil
		})
	}
	_ = group.Wait() // none fails
	return findings
}

// Count enters one thing in the audit's totals.
func (t *Turn) Count(name string, found Finding) {
	t.mu.Lock()
	defer t.mu.Unlock()
	why := found.Unchecked
	if why == nil && found.Fault == "" {
		why = found.Unscanned
	}
	if why == nil {
		t.checked++
		return
	}
	t.unchecked++
	cause := why.Error()
	if onDisk, ok := errors.AsType[*fs.PathError](why); ok { // its path is the server's business
		cause = "it can't be read: " + onDisk.Err.Error()
	}
	cause = wire.Cut(cause, 300) + " (first: "
	if len(t.problems) < mostProblems && !slices.ContainsFunc(t.problems, func(known string) bool { return strings.HasPrefix(known, cause) }) {
		t.problems = append(t.problems, cause+wire.Cut(name, 300)+")")
	}
}
