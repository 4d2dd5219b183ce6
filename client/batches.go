package client

import (
	"context"
	"io"
	"iter"
	"net/url"

	"github.com/google/uuid"

	"github.com/intake/intake/api/schema"
)

func (s SearchRef) batchPath(batch uuid.UUID) string {
	return s.bulkPath() + "/batches/" + batch.String()
}

// PreviewFolder is [Client.Preview] for a folder's Files, with the plan of what would be sent.
func (c *Client) PreviewFolder(ctx context.Context, search SearchRef, folder *Folder, policy schema.ConflictPolicy) (schema.Preview, error) {
	// A batch's list is a preview's, with every field.
	return post[schema.Preview](ctx, c, search.bulkPath()+"/preview", folder.batch(policy))
}

// OpenBatch has the server plan a folder's uploads. The same request again gives the same batch, until that is finished.
func (c *Client) OpenBatch(ctx context.Context, search SearchRef, batch schema.NewBatch) (schema.Batch, error) {
	return post[schema.Batch](ctx, c, search.bulkPath()+"/batches", batch)
}

// Batch returns how far a batch is, and what its next upload must hold.
func (c *Client) Batch(ctx context.Context, search SearchRef, batch uuid.UUID) (schema.Batch, error) {
	return get[schema.Batch](ctx, c, search.batchPath(batch))
}

// BatchOutcomes is [Client.Outcomes] for a batch's combined report.
func (c *Client) BatchOutcomes(ctx context.Context, search SearchRef, batch uuid.UUID, outcome schema.Outcome) iter.Seq2[schema.ReportRow, error] {
	return c.outcomes(ctx, search.batchPath(batch), outcome)
}

func (c *Client) outcomes(ctx context.Context, of string, outcome schema.Outcome) iter.Seq2[schema.ReportRow, error] {
	query := url.Values{}
	if outcome != "" {
		query.Set("outcome", string(outcome))
	}
	return list[schema.ReportRow](ctx, c, of+"/outcomes", query)
}

// DownloadBatchReport writes a batch's combined CSV report to w.
func (c *Client) DownloadBatchReport(ctx context.Context, search SearchRef, batch uuid.UUID, w io.Writer) error {
	return c.download(ctx, search.batchPath(batch)+"/report", w)
}
