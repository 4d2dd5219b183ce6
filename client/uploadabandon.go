package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/intake/intake/api/schema"
)

// ErrGaveUp means that the client stopped sending and abandoned the upload. If
// the snapshot beside it is not aborted, the server has not heard of that yet.
var ErrGaveUp = errors.New("gave up on the upload")

const (
	abandonVersion = 1
	abandonTimeout = 10 * time.Second
)

// queuedAbandon is the content of a file in the state folder.
type queuedAbandon struct {
	Version   int       `json:"version"`
	UploadID  uuid.UUID `json:"uploadId"`
	CommandID string    `json:"commandId"`
}

func abandonPrefix(search SearchRef) string { return "abandon-" + search.SearchID.String() + "-" }

// giveUp records an abandon before it tries to deliver it.
func (u *uploader) giveUp(ctx context.Context, upload uuid.UUID, cause error) error {
	failure := fmt.Errorf("%w: %w", ErrGaveUp, cause)
	abandon := queuedAbandon{Version: abandonVersion, UploadID: upload, CommandID: uuid.NewString()}
	var file string
	var unsaved error
	if u.options.StateDir != "" {
		file = filepath.Join(u.options.StateDir, abandonPrefix(u.search)+upload.String()+".json")
		unsaved = abandon.save(file)
	}
	ctx, cancel := context.WithTimeout(ctx, abandonTimeout)
	defer cancel()
	won, err := u.client.deliverAbandon(ctx, u.search, abandon)
	if u.state.observe(won, err) == nil || schema.CodeOf(err) == schema.CodeNotFound {
		_ = os.Remove(file) // if it stays, it is settled again, to no effect
	} else if unsaved != nil {
		return fmt.Errorf("%w (and the abandon could not be saved for later: %w)", failure, unsaved)
	}
	return failure
}

func (a queuedAbandon) save(file string) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	temporary, err := os.CreateTemp(filepath.Dir(file), "writing-")
	if err != nil {
		return err
	}
	defer os.Remove(temporary.Name())
	if err := errors.Join(json.NewEncoder(temporary).Encode(a), temporary.Sync(), temporary.Close()); err != nil {
		return err
	}
	return os.Rename(temporary.Name(), file)
}

// deliverAbandon asks the server first, and returns whichever state won.
func (c *Client) deliverAbandon(ctx context.Context, search SearchRef, a queuedAbandon) (schema.Upload, error) {
	upload, err := c.Upload(ctx, search, a.UploadID)
	if err != nil || upload.Status != schema.UploadUploading {
		return upload, err
	}
	upload, err = c.AbandonUpload(ctx, search, a.UploadID, a.CommandID)
	if won := winner(err); won != nil && won.Status != schema.UploadUploading {
		return *won, nil
	}
	return upload, err
}

// SettleAbandons delivers the abandons that earlier runs left in stateDir for a
// search, and returns those uploads as they now stand: one that had reached
// completion is not abandoned. [Client.UploadFolder] does this first; call it
// yourself to show the user what won.
func (c *Client) SettleAbandons(ctx context.Context, search SearchRef, stateDir string) ([]schema.Upload, error) {
	// A folder that can't be listed holds nothing of ours, and must not block uploads.
	entries, _ := os.ReadDir(stateDir)
	var settled []schema.Upload
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), abandonPrefix(search)) {
			continue
		}
		file := filepath.Join(stateDir, entry.Name())
		var abandon queuedAbandon
		if data, err := os.ReadFile(file); err != nil || json.Unmarshal(data, &abandon) != nil || abandon.Version != abandonVersion {
			continue // a later version's; the lease ends its upload anyway
		}
		upload, err := c.deliverAbandon(ctx, search, abandon)
		if err == nil {
			settled = append(settled, upload)
		} else if schema.CodeOf(err) != schema.CodeNotFound {
			return settled, fmt.Errorf("abandon the interrupted upload %s: %w", abandon.UploadID, err)
		}
		if err := os.Remove(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return settled, fmt.Errorf("forget a delivered abandon: %w", err)
		}
	}
	return settled, nil
}
