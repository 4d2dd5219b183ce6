package document

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/intake/intake/db"
	"github.com/intake/intake/internal/doctext"
	"github.com/intake/intake/internal/objectstore"
	"github.com/intake/intake/internal/tempfile"
)

// pin says where a document's bytes are: its own, or those of the twin that mended it.
func (s *Service) pin(ctx context.Context, row db.Document) (_ objectstore.Pin, err error) {
	if row.MendedBy != nil {
		if row, err = s.load(ctx, Ref{OrgID: row.OrgID, DocumentID: *row.MendedBy}, "read"); err != nil {
			return objectstore.Pin{}, err
		}
	}
	return pinOf(row), nil
}

// read makes one pass over a document's pinned bytes, and says what they are.
// consume, if given, sees them on the way and may stop early. The error is
// objectstore.ErrChanged if they differ from what the row records.
func (s *Service) read(ctx context.Context, row db.Document, consume func(io.Reader) error) (content, error) {
	pin, err := s.pin(ctx, row)
	if err != nil {
		return content{}, err
	}
	body, err := s.store.GetPinned(ctx, pin)
	if err != nil {
		return content{}, err
	}
	defer body.Close()
	digest, start := sha256.New(), &head{bytes: make([]byte, 0, min(row.SizeBytes, doctext.SniffBytes))}
	passing := io.TeeReader(io.LimitReader(body, row.SizeBytes+1), io.MultiWriter(digest, start))
	if consume != nil {
		if err := consume(passing); err != nil {
			return content{}, err
		}
	}
	if _, err := io.Copy(io.Discard, passing); err != nil {
		return content{}, fmt.Errorf("read the document: %w", err)
	}
	found := content{sha256: hex.EncodeToString(digest.Sum(nil)), mimeType: doctext.Sniff(start.bytes)}
	if start.total != row.SizeBytes || row.SHA256 != nil && *row.SHA256 != found.sha256 {
		return content{}, objectstore.ErrChanged
	}
	return found, nil
}

// head keeps as much of a stream's start as it has room for, and counts all of it.
type head struct {
	bytes []byte
	total int64
}

func (h *head) Write(p []byte) (int, error) {
	h.bytes = append(h.bytes, p[:min(len(p), cap(h.bytes)-len(h.bytes))]...)
	h.total += int64(len(p))
	return len(p), nil
}

// fetch copies a usable document to a nameless temporary file, which it returns
// only once the SHA-256 has matched. An ETag alone is the store's word, and is
// often an MD5.
func (s *Service) fetch(ctx context.Context, row db.Document) (*os.File, error) {
	file, err := tempfile.New()
	if err != nil {
		return nil, fmt.Errorf("make a temporary file: %w", err)
	}
	_, err = s.read(ctx, row, func(bytes io.Reader) error {
		_, err := io.Copy(file, bytes)
		return err
	})
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
