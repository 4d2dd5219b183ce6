package clamd

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"
)

// A chunk of a stream is its length, then that many bytes. An empty one ends it.
const (
	lengthBytes = 4
	chunkBytes  = 128 << 10
)

type chunk [lengthBytes + chunkBytes]byte

var chunks = sync.Pool{New: func() any { return new(chunk) }}

// Scan streams r to clamd. A clean verdict covers all of r; any other may come
// before r has been read to its end. The error wraps ErrUnavailable in an
// outage. Otherwise it wraps r's own error, or is the reason that ctx ended.
func (c *Client) Scan(ctx context.Context, r io.Reader) (Verdict, error) {
	e, err := c.open(ctx, "INSTREAM")
	if err != nil {
		return Verdict{}, err
	}
	defer e.close()

	sent, readErr, sendErr := e.stream(r)
	if readErr != nil {
		return Verdict{}, fmt.Errorf("read the bytes to scan: %w", readErr)
	}
	if errors.Is(sendErr, os.ErrDeadlineExceeded) {
		return Verdict{}, c.outage(ctx, sendErr)
	}
	// Past StreamMaxLength clamd hangs up on the stream, but it says why first.
	reply, err := e.reply(c.patience + time.Duration(sent/slowestScan)*time.Second)
	if err != nil {
		return Verdict{}, c.outage(ctx, err)
	}
	if reply == idleTimeoutReply {
		return Verdict{}, c.outage(ctx, errors.New("it tired of waiting for the stream"))
	}
	verdict := parseReply(reply)
	if sendErr != nil && verdict.Clean() {
		return Verdict{}, c.outage(ctx, sendErr)
	}
	return verdict, nil
}

// stream sends the closing chunk only if r ended well, so that clamd never
// judges part of a file.
func (e *exchange) stream(r io.Reader) (sent int64, readErr, sendErr error) {
	buffer := chunks.Get().(*chunk)
	defer chunks.Put(buffer)
	for {
		n, err := r.Read(buffer[lengthBytes:])
		if n > 0 {
			binary.BigEndian.PutUint32(buffer[:], uint32(n))
			if err := e.send(buffer[:lengthBytes+n]); err != nil {
				return sent, nil, err
			}
			sent += int64(n)
		}
		if err == io.EOF { // a wrapped EOF is a failure, such as a cut download
			return sent, nil, e.send(make([]byte, lengthBytes))
		}
		if err != nil {
			return sent, err, nil
		}
	}
}
