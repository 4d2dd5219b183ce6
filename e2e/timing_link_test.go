//go:build timing && linux

package e2e

import (
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// packetPayload of each packetBytes on the wire is data; the rest is TCP and IP.
const packetPayload, packetBytes = 1448, 1500

// uplink is a client's one line to both the server and the store. Toxiproxy
// won't do, as it gives each connection a rate of its own.
type uplink struct {
	t *testing.T
	// onHeartbeat, if set, says how late a heartbeat is, or that it is lost.
	onHeartbeat func() (delay time.Duration, lost bool)

	mu         sync.Mutex
	bitsPerSec float64
	busyUntil  time.Time // when the line has carried all that it has accepted
	epoch      int       // a request of an earlier epoch is dead, and nobody is told
	severed    bool
	inFlight   int
	puts       []put
}

// put is one request to store a part, as the line saw it.
type put struct {
	part       string
	start, end time.Time
	alongside  int // the parts that were already on the line
	stored     bool
}

// serve gives the address by which upstream is reached over the line.
func (l *uplink) serve(upstream string) string {
	target, err := url.Parse(upstream)
	require.NoError(l.t, err)
	// With loopback's 64 KiB segments, the kernel would buffer megabytes at once.
	ethernet := net.ListenConfig{Control: func(_, _ string, c syscall.RawConn) error {
		return c.Control(func(fd uintptr) {
			require.NoError(l.t, syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_MAXSEG, packetPayload))
			require.NoError(l.t, syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVBUF, 64<<10))
		})
	}}
	listener, err := ethernet.Listen(l.t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(l.t, err)
	proxy := &httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = target.Scheme, target.Host },
		ErrorHandler:  func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
		ErrorLog:      slog.NewLogLogger(slog.DiscardHandler, slog.LevelError),
		FlushInterval: -1,
	}
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { l.carry(proxy, w, r) })}
	go func() { _ = server.Serve(listener) }()
	l.t.Cleanup(func() { server.Close() })
	return "http://" + listener.Addr().String()
}

func (l *uplink) carry(proxy http.Handler, w http.ResponseWriter, r *http.Request) {
	l.mu.Lock()
	c := &crossing{ResponseWriter: w, ReadCloser: r.Body, line: l, epoch: l.epoch}
	l.mu.Unlock()
	if l.onHeartbeat != nil && strings.HasSuffix(r.URL.Path, "/heartbeat") {
		delay, lost := l.onHeartbeat()
		if time.Sleep(delay); lost {
			c.epoch = -1
		}
	}
	if r.Method == http.MethodPut {
		c.landed = l.record(r.URL.Query().Get("partNumber"))
		defer func() { c.landed(c.status == http.StatusOK) }()
	}
	c.wait(packetPayload)
	r.Body = c
	proxy.ServeHTTP(c, r)
}

// record notes a part's request. Of the calls to landed, the first counts.
func (l *uplink) record(part string) (landed func(stored bool)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	p := put{part: part, start: time.Now(), alongside: l.inFlight}
	l.inFlight++
	return func(stored bool) {
		l.mu.Lock()
		defer l.mu.Unlock()
		if p.end.IsZero() {
			p.end, p.stored = time.Now(), stored
			l.inFlight--
			l.puts = append(l.puts, p)
		}
	}
}

// crossing is one request's body and its answer.
type crossing struct {
	http.ResponseWriter
	io.ReadCloser
	line   *uplink
	epoch  int
	status int
	landed func(stored bool)
}

// wait takes the time that the line needs for n bytes, behind all that it has already.
func (c *crossing) wait(n int) {
	l := c.line
	l.mu.Lock()
	// An overslept turn is made up for, so that the rate holds on a busy machine.
	l.busyUntil = later(l.busyUntil, time.Now().Add(-100*time.Millisecond)).
		Add(time.Duration(float64(n) * 8 * packetBytes / packetPayload / l.bitsPerSec * float64(time.Second)))
	turn := l.busyUntil
	l.mu.Unlock()
	time.Sleep(time.Until(turn))
	c.hangIfDead()
}

func (c *crossing) hangIfDead() {
	c.line.mu.Lock()
	dead := c.line.severed || c.epoch != c.line.epoch
	c.line.mu.Unlock()
	if dead {
		if c.landed != nil {
			c.landed(false)
		}
		<-c.line.t.Context().Done()
	}
}

func (c *crossing) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p[:min(len(p), 16<<10)])
	c.wait(n)
	return n, err
}

func (c *crossing) WriteHeader(status int) {
	c.hangIfDead()
	if c.status = status; c.landed != nil {
		c.landed(status == http.StatusOK)
	}
	c.ResponseWriter.WriteHeader(status)
}

func (c *crossing) Write(p []byte) (int, error) {
	c.hangIfDead()
	return c.ResponseWriter.Write(p)
}

func (c *crossing) Unwrap() http.ResponseWriter { return c.ResponseWriter }

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func (l *uplink) change(apply func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	apply()
}

// stall lets nothing through for a while, and then goes on where it stopped.
func (l *uplink) stall(d time.Duration) {
	l.change(func() { l.busyUntil = later(l.busyUntil, time.Now()).Add(d) })
}

// forget silences every open request for good, as a router does that has dropped its table.
func (l *uplink) forget() { l.change(func() { l.epoch++ }) }

// requests returns the ended requests for parts, in the order of their start.
func (l *uplink) requests() (all, stored []put) {
	l.change(func() { all = slices.Clone(l.puts) })
	slices.SortFunc(all, func(a, b put) int { return a.start.Compare(b.start) })
	return all, slices.DeleteFunc(slices.Clone(all), func(p put) bool { return !p.stored })
}
