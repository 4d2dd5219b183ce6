package client

import (
	"context"
	"iter"

	"github.com/google/uuid"

	"github.com/intake/intake/api/schema"
)

func webhookPath(webhook uuid.UUID) string { return "/api/webhooks/" + webhook.String() }

// Webhooks lists the organisation's webhooks.
func (c *Client) Webhooks(ctx context.Context) iter.Seq2[schema.Webhook, error] {
	return list[schema.Webhook](ctx, c, "/api/webhooks", nil)
}

// CreateWebhook has events sent to an address. Its secret can't be had again.
func (c *Client) CreateWebhook(ctx context.Context, webhook schema.NewWebhook) (schema.CreatedWebhook, error) {
	return post[schema.CreatedWebhook](ctx, c, "/api/webhooks", webhook)
}

// DeleteWebhook removes a webhook, with its log.
func (c *Client) DeleteWebhook(ctx context.Context, webhook uuid.UUID) error {
	return c.remove(ctx, webhookPath(webhook))
}

// TestWebhook has the event webhook.test sent.
func (c *Client) TestWebhook(ctx context.Context, webhook uuid.UUID) (schema.Delivery, error) {
	return post[schema.Delivery](ctx, c, webhookPath(webhook)+"/test", nil)
}

// Deliveries lists a webhook's log, newest first.
func (c *Client) Deliveries(ctx context.Context, webhook uuid.UUID) iter.Seq2[schema.Delivery, error] {
	return list[schema.Delivery](ctx, c, webhookPath(webhook)+"/deliveries", nil)
}

// Redeliver has a delivery sent again now.
func (c *Client) Redeliver(ctx context.Context, webhook, delivery uuid.UUID) (schema.Delivery, error) {
	return post[schema.Delivery](ctx, c, webhookPath(webhook)+"/deliveries/"+delivery.String()+"/redeliver", nil)
}

// AwaitAttempt waits until a delivery has had more attempts than the given state of it shows.
func (c *Client) AwaitAttempt(ctx context.Context, webhook uuid.UUID, before schema.Delivery) (now schema.Delivery, err error) {
	err = poll(ctx, func() (bool, error) {
		for delivery, err := range c.Deliveries(ctx, webhook) {
			if err != nil || delivery.ID == before.ID {
				now = delivery
				return len(now.Attempts) > len(before.Attempts), err
			}
		}
		return false, notFound("delivery", before.ID.String())
	})
	return now, err
}
