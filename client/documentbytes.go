package client

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/google/uuid"

	"github.com/intake/intake/api/schema"
)

// ErrWrongBytes means that a document's SHA-256 is not that of the bytes on this side.
var ErrWrongBytes = errors.New("the bytes differ from the server's record")

const (
	// documentAttempts spans about a minute of backoff, enough for a server to restart.
	documentAttempts = 11
	// putStall is generous because buffers on the way take in megabytes at once and then block.
	putStall       = 3 * time.Minute
	maxWaitSeconds = 25
)

// AddDocument sends a file and waits for its verdict. An infected or unscannable
// file is no error: look at the document's Usable and Scan. The error is
// [ErrWrongBytes] if the server's SHA-256 is not that of content. If the file
// arrived but the wait failed, the document is returned too, as uploaded.
func (c *Client) AddDocument(ctx context.Context, project uuid.UUID, filename string, content *io.SectionReader) (schema.Document, error) {
	digest := sha256.New()
	if _, err := io.Copy(digest, io.NewSectionReader(content, 0, content.Size())); err != nil {
		return schema.Document{}, fmt.Errorf("read the file: %w", err)
	}
	sent, err := c.SendDocument(ctx, project, filename, content)
	if err != nil {
		return sent, err
	}
	judged, err := c.AwaitVerdict(ctx, project, sent.ID)
	if err != nil {
		return sent, err
	}
	if judged.SHA256 != nil && *judged.SHA256 != hex.EncodeToString(digest.Sum(nil)) {
		return judged, fmt.Errorf("%w of document %s: the file changed while it was being sent, or on the way; add it again", ErrWrongBytes, judged.ID)
	}
	return judged, nil
}

// SendDocument stores a file and hands it over for scanning, riding out short
// outages. What a failure leaves behind expires by itself.
func (c *Client) SendDocument(ctx context.Context, project uuid.UUID, filename string, content *io.SectionReader) (schema.Document, error) {
	signed, err := persist(ctx, func() (schema.SignedDocument, error) {
		return c.BeginDocument(ctx, project, schema.NewDocument{Filename: filename, SizeBytes: content.Size()})
	})
	if err != nil {
		return schema.Document{}, err
	}
	if _, err := persist(ctx, func() (none, error) { return none{}, c.putDocument(ctx, signed, content) }); err != nil {
		return schema.Document{}, err
	}
	return persist(ctx, func() (schema.Document, error) { return c.CompleteDocument(ctx, project, signed.Document.ID) })
}

// AwaitVerdict returns a document once it is no longer waiting to be scanned.
func (c *Client) AwaitVerdict(ctx context.Context, project, document uuid.UUID) (schema.Document, error) {
	path := fmt.Sprintf("%s?wait=%d", documentPath(project, document), min(maxWaitSeconds, max(1, int(c.callTimeout.Seconds()/2))))
	for {
		now, err := persist(ctx, func() (schema.Document, error) { return get[schema.Document](ctx, c, path) })
		if err != nil || now.Status != schema.DocumentUploaded {
			return now, err
		}
	}
}

// persist repeats attempt while it fails in a way that may pass.
func persist[T any](ctx context.Context, attempt func() (T, error)) (T, error) {
	for failures := 0; ; failures++ {
		result, err := attempt()
		if err == nil || !transient(err) || failures+1 == documentAttempts {
			return result, err
		}
		if err := sleep(ctx, backoff(failures)); err != nil {
			return result, err
		}
	}
}

// putDocument sends the bytes. The URL is a credential, and is kept out of every error.
func (c *Client) putDocument(ctx context.Context, signed schema.SignedDocument, content *io.SectionReader) error {
	watched, cut := context.WithCancel(ctx)
	defer cut()
	body := &movingBody{io.NewSectionReader(content, 0, content.Size()), time.AfterFunc(putStall, cut)}
	defer body.watchdog.Stop()
	request, err := http.NewRequestWithContext(watched, http.MethodPut, signed.URL, body)
	if err != nil {
		return c.notIntake("a document's address that is no URL")
	}
	request.ContentLength = content.Size()
	for name, value := range signed.RequiredHeaders {
		request.Header.Set(name, value)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return storeUnreachable(ctx, request, err)
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status == http.StatusOK, status == http.StatusPreconditionFailed: // an attempt whose answer was lost got there first
		return nil
	case transientStatus(status), status == http.StatusConflict: // or is still under way
		return partError{fmt.Errorf("the object store answered %d %s", status, http.StatusText(status))}
	default:
		return fmt.Errorf("the object store refused the file (%d %s): add it again", status, http.StatusText(status))
	}
}

func storeUnreachable(ctx context.Context, request *http.Request, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return partError{fmt.Errorf("reach the object store at %s: %w", request.URL.Host, withoutURL(err))}
}

// movingBody puts off its watchdog for as long as it is being read.
type movingBody struct {
	content  io.Reader
	watchdog *time.Timer
}

func (b *movingBody) Read(p []byte) (int, error) {
	b.watchdog.Reset(putStall)
	return b.content.Read(p)
}

// DownloadDocument writes a usable document's bytes to w. After [ErrWrongBytes],
// or any other error, discard what was written.
func (c *Client) DownloadDocument(ctx context.Context, document schema.Document, w io.Writer) error {
	response, err := c.openDocument(ctx, documentPath(document.ProjectID, document.ID)+"/download")
	if err != nil {
		return err
	}
	defer response.Body.Close()
	digest := sha256.New()
	if _, err := io.Copy(io.MultiWriter(w, digest), response.Body); err != nil {
		return fmt.Errorf("download: %w", err)
	}
	if document.SHA256 == nil { // it was got before its verdict
		if document, err = c.Document(ctx, document.ProjectID, document.ID); err != nil {
			return err
		}
	}
	if document.SHA256 == nil || *document.SHA256 != hex.EncodeToString(digest.Sum(nil)) {
		return fmt.Errorf("%w: download it again, and tell the operator if it still differs", ErrWrongBytes)
	}
	return nil
}

// openDocument follows the server's redirect to the object store, without the token.
func (c *Client) openDocument(ctx context.Context, path string) (*http.Response, error) {
	following, transport := *c, *c.http
	following.http = &transport
	transport.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		if len(via) > 1 {
			return http.ErrUseLastResponse
		}
		clear(next.Header)
		return nil
	}
	return following.do(ctx, http.MethodGet, path, "", nil)
}
