// Package clamd speaks to the ClamAV daemon. It turns clamd's replies into
// verdicts, and fails closed: only a plain OK to a whole stream is clean. What a
// verdict means for a file is for its callers to decide.
package clamd

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"time"
)

// ErrUnavailable marks an outage: clamd can't be reached, hung up without a
// reply, or stopped responding. The same call may succeed later.
var ErrUnavailable = errors.New("clamd is unavailable")

const maxReplyBytes = 4096

// Client uses one clamd, with a connection for each call. It is safe for
// concurrent use. Two scans at once for each of clamd's cores keep it busy.
type Client struct {
	network, address string
	// patience is how long clamd may keep still. Its verdict may take a second
	// more for each slowestScan bytes of the stream.
	patience time.Duration
	testOnly atomic.Bool
}

// slowestScan is in bytes a second. A core manages about 7 MB of real PDFs.
const slowestScan = 256 << 10

// New returns a client for addr, which is host:port or the path of a Unix
// socket. It doesn't connect.
func New(addr string) *Client {
	network := "unix"
	if _, _, err := net.SplitHostPort(addr); err == nil && !strings.Contains(addr, "/") {
		network = "tcp"
	}
	// Above the two minutes after which clamd gives up on a file by default.
	return &Client{network: network, address: addr, patience: 150 * time.Second}
}

// Ping checks that clamd answers.
func (c *Client) Ping(ctx context.Context) error {
	reply, err := c.ask(ctx, "PING")
	if err == nil && reply != "PONG" {
		return c.notClamd(reply)
	}
	return err
}

func (c *Client) notClamd(reply string) error {
	return fmt.Errorf("%s answered %.80q: is that the address of clamd?", c.address, reply)
}

func (c *Client) ask(ctx context.Context, command string) (string, error) {
	e, err := c.open(ctx, command)
	if err != nil {
		return "", err
	}
	defer e.close()
	reply, err := e.reply(c.patience / 5)
	if err != nil {
		return "", c.outage(ctx, err)
	}
	return reply, nil
}

// outage reports a broken exchange, unless the caller ended it.
func (c *Client) outage(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return fmt.Errorf("%w at %s: it stopped responding", ErrUnavailable, c.address)
	}
	// Not wrapped: an EOF here must not pass for the end of the caller's stream.
	return fmt.Errorf("%w at %s: %s", ErrUnavailable, c.address, err.Error())
}

// exchange is one command on a connection that closes when its context ends.
type exchange struct {
	conn     net.Conn
	patience time.Duration
	unwatch  func() bool
}

func (c *Client) open(ctx context.Context, command string) (*exchange, error) {
	dialer := net.Dialer{Timeout: 10 * time.Second}
	conn, err := dialer.DialContext(ctx, c.network, c.address)
	if err != nil {
		return nil, c.outage(ctx, err)
	}
	e := &exchange{conn: conn, patience: c.patience, unwatch: context.AfterFunc(ctx, func() { _ = conn.Close() })}
	if err := e.send([]byte("z" + command + "\x00")); err != nil {
		e.close()
		return nil, c.outage(ctx, err)
	}
	return e, nil
}

func (e *exchange) send(p []byte) error {
	if err := e.conn.SetWriteDeadline(time.Now().Add(e.patience)); err != nil {
		return err
	}
	_, err := e.conn.Write(p)
	return err
}

// reply reads up to the NUL that ends a reply. One that is cut short is an
// error; one that is too long to be clamd's is returned as far as it was read.
func (e *exchange) reply(within time.Duration) (string, error) {
	if err := e.conn.SetReadDeadline(time.Now().Add(within)); err != nil {
		return "", err
	}
	line, err := bufio.NewReader(io.LimitReader(e.conn, maxReplyBytes)).ReadString(0)
	if err != nil && len(line) < maxReplyBytes {
		return "", err
	}
	return strings.TrimSuffix(line, "\x00"), nil
}

func (e *exchange) close() {
	e.unwatch()
	_ = e.conn.Close()
}
