package clamd

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"
)

// ErrNoneUsable marks a pool with no clamd in use, whatever the reason.
var ErrNoneUsable = errors.New("no clamd can be used")

// retryEvery is how often a clamd that is out of use is probed while others do its work.
const retryEvery = 5 * time.Second

// Pool shares scans among clamds. It uses one only from a passed Probe until its
// next outage, since it may come back with other settings.
type Pool struct {
	each int
	log  *slog.Logger

	mu      sync.Mutex
	members []*member
	changed chan struct{} // closed and replaced when a scan or a probe ends
}

type member struct {
	client  *Client
	version string
	scans   int
	probing bool
	fault   error // why it is out of use
	tried   time.Time
}

func (m *member) trusted() bool { return m.fault == nil && !m.probing }

// NewPool returns a pool that gives each clamd so many files at once. None is used before Recheck.
func NewPool(clients []*Client, each int, log *slog.Logger) *Pool {
	p := &Pool{each: each, log: log, changed: make(chan struct{})}
	for _, client := range clients {
		p.members = append(p.members, &member{client: client, fault: ErrUnavailable})
	}
	return p
}

// Clients returns the pool's clamds, in use or not.
func (p *Pool) Clients() (clients []*Client) {
	for _, m := range p.members {
		clients = append(clients, m.client)
	}
	return clients
}

// Size is how many files the pool can have scanned at once.
func (p *Pool) Size() int { return p.each * len(p.members) }

// Recheck has every clamd probed again before its next use. It doesn't wait, so
// that one which hangs holds up no other.
func (p *Pool) Recheck(ctx context.Context) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, m := range p.members {
		p.probe(ctx, m)
	}
}

// Unsafe waits for the probes under way, and returns the errors of those that found ErrUnsafe.
func (p *Pool) Unsafe(ctx context.Context) (unsafe error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for slices.ContainsFunc(p.members, func(m *member) bool { return m.probing }) {
		if err := p.wait(ctx); err != nil {
			return err
		}
	}
	for _, m := range p.members {
		if errors.Is(m.fault, ErrUnsafe) {
			unsafe = errors.Join(unsafe, m.fault)
		}
	}
	return unsafe
}

// Doubt returns the ErrUnsafe that one clamd's latest probe found, if it did.
func (p *Pool) Doubt(client *Client) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, m := range p.members {
		if m.client == client && errors.Is(m.fault, ErrUnsafe) {
			return m.fault
		}
	}
	return nil
}

// Use calls scan with the least busy clamd and its Version, and again with
// another if that one has an outage. With none left, it returns why.
func (p *Pool) Use(ctx context.Context, scan func(client *Client, version string) error) (err error) {
	for range p.members {
		var m *member
		var version string
		if m, version, err = p.take(ctx); err != nil {
			return err
		}
		if err = p.lend(m, func() error { return scan(m.client, version) }); !errors.Is(err, ErrUnavailable) {
			return err
		}
	}
	return err
}

func (p *Pool) take(ctx context.Context) (best *member, version string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for {
		var faults []error
		for _, m := range p.members {
			if m.trusted() && m.scans < p.each && (best == nil || m.scans < best.scans) {
				best = m
			} else if m.fault != nil && !m.probing {
				faults = append(faults, m.fault)
			}
		}
		if best != nil {
			break
		}
		if len(faults) == len(p.members) {
			return nil, "", fmt.Errorf("%w: %w", ErrNoneUsable, errors.Join(faults...))
		}
		if err := p.wait(ctx); err != nil {
			return nil, "", err
		}
	}
	for _, m := range p.members {
		if m.fault != nil && time.Since(m.tried) > retryEvery {
			p.probe(ctx, m)
		}
	}
	best.scans++
	return best, best.version, nil
}

func (p *Pool) lend(m *member, scan func() error) (err error) {
	defer p.change(func() {
		if m.scans--; errors.Is(err, ErrUnavailable) {
			p.judge(m, err)
		}
	})
	return scan()
}

// probe needs p.mu. It outlives its caller, as others may be waiting for the result.
func (p *Pool) probe(ctx context.Context, m *member) {
	if m.probing {
		return
	}
	m.probing = true
	go func(ctx context.Context) {
		var version string
		err := m.client.Probe(ctx)
		if err == nil {
			version, err = m.client.Version(ctx)
		}
		p.change(func() {
			m.probing, m.version = false, version
			p.judge(m, err)
		})
	}(context.WithoutCancel(ctx))
}

func (p *Pool) judge(m *member, fault error) {
	if news := m.fault == nil || m.tried.IsZero(); news && fault != nil && len(p.members) > 1 {
		p.log.Warn("a scanner is out of use until it passes its probe", "error", fault)
	}
	m.fault, m.tried = fault, time.Now()
}

func (p *Pool) change(apply func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	apply()
	close(p.changed)
	p.changed = make(chan struct{})
}

// wait gives up p.mu until the next change.
func (p *Pool) wait(ctx context.Context) error {
	changed := p.changed
	p.mu.Unlock()
	defer p.mu.Lock()
	select {
	case <-changed:
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}
