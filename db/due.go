package db

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
)

// EachDue does something to each row that a sweeper's query gave, with err, so
// that one's fault holds up no other. One that is no longer due by its turn is no fault.
func EachDue[Row ~struct{ OrgID, ID uuid.UUID }](due []Row, err error, do func(orgID, id uuid.UUID) error) error {
	if err != nil {
		return fmt.Errorf("find what is due: %w", err)
	}
	for _, row := range due {
		ids := struct{ OrgID, ID uuid.UUID }(row)
		if failed := do(ids.OrgID, ids.ID); failed != nil && !NoRow(failed) {
			err = errors.Join(err, fmt.Errorf("%s: %w", ids.ID, failed))
		}
	}
	return err
}

// Attend runs beat after each pause until stop is called, to tell a reconciler
// that a long job is alive. A missed beat costs at worst a second job.
func (d *DB) Attend(ctx context.Context, actor Actor, pause time.Duration, beat func(*Tx) error) (stop func()) {
	ctx, stop = context.WithCancel(ctx)
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(pause):
				_ = d.InTenant(ctx, actor, beat)
			}
		}
	}()
	return stop
}
