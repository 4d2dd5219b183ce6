package webhook

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/google/uuid"
	"github.com/riverqueue/river"

	"github.com/intake/intake/api/schema"
	"github.com/intake/intake/db"
	"github.com/intake/intake/internal/tracing"
	"github.com/intake/intake/internal/wire"
)

// Queue keeps slow receivers from holding up anything else.
const Queue = "webhooks"

const (
	actorName      = "webhook"
	attemptTimeout = 15 * time.Second
	// claim is how long a crash in the middle of an attempt delays the next.
	claim = 4 * attemptTimeout
)

// waits come between ten attempts, over about three days.
var waits = []time.Duration{
	5 * time.Second, 5 * time.Minute, 30 * time.Minute, 2 * time.Hour, 5 * time.Hour, 10 * time.Hour, 14 * time.Hour, 20 * time.Hour, 24 * time.Hour,
}

// DeliverArgs is the job that sends a delivery. The SQL function queue_deliveries inserts most of them.
type DeliverArgs struct {
	OrgID      uuid.UUID `json:"orgId"`
	DeliveryID uuid.UUID `json:"deliveryId"`
	SubjectID  uuid.UUID `json:"subjectId"`
}

func argsOf(row db.WebhookDelivery) DeliverArgs {
	return DeliverArgs{OrgID: row.OrgID, DeliveryID: row.ID, SubjectID: row.SubjectID}
}

// Kind implements river.JobArgs.
func (DeliverArgs) Kind() string { return "webhook_deliver" }

// Subject implements db.Job.
func (a DeliverArgs) Subject() uuid.UUID { return a.SubjectID }

// InsertOpts names the queue.
func (DeliverArgs) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: Queue} }

// Deliver makes one attempt if one is due, and says when to come again, if ever.
func (s *Service) Deliver(ctx context.Context, args DeliverArgs) (again time.Duration, err error) {
	leave, later := s.lanes.enter(args.OrgID)
	if later > 0 {
		return later, nil
	}
	defer leave()
	actor := db.System(args.OrgID, actorName)
	var delivery db.WebhookDelivery
	hook, err := db.Get(ctx, s.db, actor, func(tx *db.Tx) (_ db.Webhook, err error) {
		if delivery, err = tx.ClaimDelivery(ctx, db.ClaimDeliveryParams{ID: args.DeliveryID, Claim: claim}); err != nil {
			return db.Webhook{}, err
		}
		return tx.GetWebhook(ctx, delivery.WebhookID)
	})
	if db.NoRow(err) {
		return s.untilDue(ctx, actor, args.DeliveryID)
	} else if err != nil {
		return 0, err
	}

	attempt := s.attempt(ctx, hook, delivery)
	if ctx.Err() != nil {
		return 0, ctx.Err()
	}
	status, again := outcome(attempt, len(delivery.Attempts))
	if status != schema.DeliveryDelivered {
		s.config.Log.InfoContext(ctx, "a webhook was not delivered", "webhook", hook.ID, "host", hostOf(hook), "status", status, "error", attempt.Error)
	}
	entry, err := json.Marshal(attempt)
	if err != nil {
		return 0, err
	}
	return again, s.db.InTenant(ctx, actor, func(tx *db.Tx) error {
		return tx.RecordAttempt(ctx, db.RecordAttemptParams{ID: delivery.ID, Attempt: entry, Status: string(status), Wait: again})
	})
}

func (s *Service) untilDue(ctx context.Context, actor db.Actor, id uuid.UUID) (time.Duration, error) {
	row, err := db.Get(ctx, s.db, actor, func(tx *db.Tx) (db.GetDeliveryRow, error) { return tx.GetDelivery(ctx, id) })
	if next := row.WebhookDelivery.NextAttemptAt; err == nil && next != nil {
		return max(next.Sub(row.Now), time.Second), nil
	}
	return 0, db.IgnoreNoRow(err)
}

func outcome(attempt schema.DeliveryAttempt, earlier int) (_ schema.DeliveryStatus, wait time.Duration) {
	switch {
	case attempt.Error == "":
		return schema.DeliveryDelivered, 0
	case attempt.HTTPStatus == http.StatusGone || earlier >= len(waits):
		return schema.DeliveryFailed, 0
	}
	return schema.DeliveryPending, waits[earlier] + rand.N(waits[earlier]/10)
}

func (s *Service) attempt(ctx context.Context, hook db.Webhook, delivery db.WebhookDelivery) schema.DeliveryAttempt {
	attempt := schema.DeliveryAttempt{At: time.Now()}
	var err error
	attempt.HTTPStatus, err = s.post(ctx, hook, delivery, attempt.At)
	attempt.Millis = time.Since(attempt.At).Milliseconds()
	switch {
	case err != nil:
		attempt.Error = wire.Cut(explain(err), 300)
	case attempt.HTTPStatus/100 == 3:
		attempt.Error = "it answered with a redirect, which is not followed"
	case attempt.HTTPStatus/100 != 2:
		attempt.Error = fmt.Sprintf("it answered %d %s", attempt.HTTPStatus, http.StatusText(attempt.HTTPStatus))
	}
	return attempt
}

// post signs as the Standard Webhooks scheme says. The answer's body is never read.
func (s *Service) post(ctx context.Context, hook db.Webhook, delivery db.WebhookDelivery, at time.Time) (status int, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, hook.URL, bytes.NewReader(delivery.Payload))
	if err != nil {
		return 0, err
	}
	id, timestamp := delivery.ID.String(), strconv.FormatInt(at.Unix(), 10)
	signature := hmac.New(sha256.New, hook.Secret)
	fmt.Fprintf(signature, "%s.%s.%s", id, timestamp, delivery.Payload)
	request.Header.Set("Webhook-Id", id)
	request.Header.Set("Webhook-Timestamp", timestamp)
	request.Header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(signature.Sum(nil)))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "intake/"+s.config.Version)
	request.Header.Set(tracing.Header, tracing.Parent(ctx))
	response, err := s.http.Do(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}

// explain leaves out the URL, and the addresses of the operator's own machines.
func explain(err error) string {
	if refused, ok := errors.AsType[refusedError](err); ok {
		return refused.Error()
	} else if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "its host name could not be looked up"
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		if request.Timeout() {
			return fmt.Sprintf("it did not answer within %s", attemptTimeout)
		}
		err = request.Err
	}
	if socket, ok := errors.AsType[*net.OpError](err); ok {
		err = socket.Err
	}
	return err.Error()
}

// Reconcile enqueues a job for each delivery whose own was lost, and forgets those that are 30 days old.
func (s *Service) Reconcile(ctx context.Context) error {
	due, err := s.db.Shared().ListUnattendedDeliveries(ctx, 3*s.config.SweepInterval)
	err = db.EachDue(due, err, func(orgID, id uuid.UUID) error {
		return s.db.InTenant(ctx, db.System(orgID, actorName), func(tx *db.Tx) error {
			row, err := tx.GetDelivery(ctx, id)
			if err != nil {
				return err
			}
			return tx.Enqueue(ctx, argsOf(row.WebhookDelivery))
		})
	})
	return errors.Join(err, s.db.Shared().ForgetOldDeliveries(ctx))
}
