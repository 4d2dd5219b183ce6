package client

import (
	"context"
	"errors"

	"github.com/intake/intake/api/schema"
)

// FolderUpload is how far a folder got.
type FolderUpload struct {
	// Upload is the last snapshot seen of the folder's latest upload, or zero if none began.
	schema.Upload
	// Counts are the whole folder's, once that upload has its report. They hide the upload's own.
	Counts *schema.Counts `json:"counts"`
	// Batch is all the folder's uploads together, without Next and LastUpload.
	Batch schema.Batch `json:"batch"`
}

// UploadFolder sends a search those of the folder's Files that it lacks, in as
// many consecutive uploads as that takes, and follows each until the server has
// decided it. All-or-nothing holds for each upload: at the first that doesn't
// complete it stops, and what the earlier ones delivered stays. Called again by
// the same user with the same files and policy, it goes on where it stopped.
// Memory use does not grow with file sizes.
//
// A nil error does not mean that the files were delivered: the status says what
// happened, and is terminal or [schema.UploadAborting]. It is
// [schema.UploadComplete] only if the whole folder is.
//
//   - When ctx ends, the upload is left as it is, to be resumed within its lease.
//   - A search that is busy gives a [*schema.Problem] that holds the other upload.
//   - When sending can't go on, the upload is abandoned and the error is [ErrGaveUp].
func (c *Client) UploadFolder(ctx context.Context, search SearchRef, folder *Folder, options UploadOptions) (FolderUpload, error) {
	if len(folder.Files) == 0 {
		return FolderUpload{}, errors.New("the folder has no file that can be uploaded")
	}
	u := c.newUploader(search, options)
	upload, err := u.state.finish(u.runBatch(ctx, folder))
	result := FolderUpload{Upload: upload, Batch: u.batch}
	result.Batch.Next, result.Batch.LastUpload = nil, nil
	if err == nil && !upload.Status.Aborted() {
		result.Counts = new(u.batch.Counts)
	}
	return result, err
}

func (u *uploader) runBatch(ctx context.Context, folder *Folder) error {
	if _, err := u.client.SettleAbandons(ctx, u.search, u.options.StateDir); err != nil {
		return err
	}
	err := u.askForBatch(ctx, func() (schema.Batch, error) {
		return u.client.OpenBatch(ctx, u.search, folder.batch(u.options.ConflictPolicy))
	})
	for err == nil && u.batch.Next != nil {
		u.state.nextUpload(u.batch)
		// A batch that has moved on was moved by an earlier run's upload, or by a twin of this run.
		if err := u.runStep(ctx, folder); err != nil && schema.CodeOf(err) != schema.CodeBatchMovedOn {
			return err
		}
		status := u.state.snapshot().Status
		if status.Aborted() {
			return nil
		}
		err = u.askForBatch(ctx, func() (schema.Batch, error) { return u.client.Batch(ctx, u.search, u.batch.ID) })
		if status != "" && status != schema.UploadComplete {
			return err
		}
	}
	if last := u.batch.LastUpload; err == nil && last != nil && last.ID != u.state.snapshot().ID {
		u.state.start(*last, false)
	}
	return err
}

func (u *uploader) askForBatch(ctx context.Context, ask func() (schema.Batch, error)) error {
	return u.retry(ctx, func() error {
		batch, err := ask()
		if err == nil {
			u.batch = batch
		}
		return err
	})
}
