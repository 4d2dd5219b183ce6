//go:build linux

package e2e

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/intake/intake/api/schema"
	"github.com/intake/intake/internal/clamd"
	"github.com/intake/intake/internal/localstack/stacktest"
	"github.com/intake/intake/internal/server/servertest"
	"github.com/intake/intake/internal/transfer"
)

// startWithLocation runs `intake up` on the tests' clamd, and returns its location's folder.
func startWithLocation(b *testing.B) (*deployment, string) {
	d, sources := startUpIn(b, filepath.Join(b.TempDir(), "data"), "--clamd", stacktest.Clamd(b)), b.TempDir()
	d.must(b, "locations", "add", "sources", sources)
	return d, sources
}

// timeTransfer returns the seconds from submitting a folder to its stored bag, and logs those of each step.
func (d *deployment) timeTransfer(b *testing.B, dir string) float64 {
	syscall.Sync() // what the set-up wrote is no part of it
	began := time.Now()
	t := servertest.Call[schema.Transfer](b, d.Caller, http.MethodPost, "/api/transfers", schema.NewTransfer{Path: dir, AutoApprove: true})
	t = d.awaitTransfer(b, t.ID, 200*time.Millisecond, isComplete)
	took := time.Since(began).Seconds()
	var steps []string
	for _, step := range t.Steps {
		steps = append(steps, fmt.Sprintf("%s %.1fs", step.Kind, step.EndedAt.Sub(step.CreatedAt).Seconds()))
	}
	b.Logf("%d files: %s", t.Package.Files, strings.Join(steps, ", "))
	return took
}

// distinctCopies fills a new folder with copies of real files. Each ends in a
// line of its own, so that clamd has a verdict on none of them in its cache.
func distinctCopies(b *testing.B, parent string, originals []string, size int) (dir string, copies []string) {
	dir = filepath.Join(parent, rand.Text())
	for i := 0; size > 0; i++ {
		data, err := os.ReadFile(originals[i%len(originals)])
		require.NoError(b, err)
		name := filepath.Join(dir, fmt.Sprint(i/100), fmt.Sprint(i, "-", filepath.Base(originals[i%len(originals)])))
		require.NoError(b, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(b, os.WriteFile(name, fmt.Appendf(data, "\n%%%s\n", rand.Text()), 0o644))
		copies, size = append(copies, name), size-len(data)
	}
	return dir, copies
}

// scanAlone has clamd scan the files, as many at once as a server would.
func scanAlone(b *testing.B, files []string) {
	var group errgroup.Group
	group.SetLimit(transfer.Settings{}.Scans())
	scanner := clamd.New(stacktest.Clamd(b))
	for _, name := range files {
		group.Go(func() error {
			f, err := os.Open(name)
			if err != nil {
				return err
			}
			defer f.Close()
			_, err = scanner.Scan(b.Context(), f)
			return err
		})
	}
	require.NoError(b, group.Wait())
}

// realFiles are the sample's papers, or the source code and programs of the Go toolchain.
func realFiles(b *testing.B, kind string) (files []string) {
	dir, present := joseSample()
	if kind == "toolchain" {
		goroot, err := exec.Command("go", "env", "GOROOT").Output()
		require.NoError(b, err)
		dir = strings.TrimSpace(string(goroot))
	} else if !present {
		b.Skip("the sample of real papers isn't beside this checkout")
	}
	require.NoError(b, filepath.WalkDir(dir+"/", func(name string, entry fs.DirEntry, err error) error {
		// Test data holds archives that are damaged on purpose.
		if err == nil && entry.Type().IsRegular() && !strings.Contains(name, "/testdata/") && (kind == "toolchain" || filepath.Ext(name) == ".pdf") {
			files = append(files, name)
		}
		return err
	}))
	return files
}

// BenchmarkGibibyteTransfer compares a transfer of 1 GiB of real files with cp -r
// and then clamd alone, which are timed both before and after it.
func BenchmarkGibibyteTransfer(b *testing.B) {
	for _, kind := range []string{"papers", "toolchain"} {
		b.Run(kind, func(b *testing.B) {
			originals := realFiles(b, kind)
			d, sources := startWithLocation(b)
			scanAlone(b, originals) // what is packed inside them is in clamd's cache for both sides alike
			baseline := func() float64 {
				dir, files := distinctCopies(b, sources, originals, 1<<30)
				syscall.Sync()
				began := time.Now()
				require.NoError(b, exec.Command("cp", "-r", dir, dir+".copy").Run())
				scanAlone(b, files)
				return time.Since(began).Seconds()
			}
			for b.Loop() {
				before := baseline()
				dir, _ := distinctCopies(b, sources, originals, 1<<30)
				took := d.timeTransfer(b, dir)
				after := baseline()
				b.Logf("cp -r and clamd: %.1fs before, %.1fs after", before, after)
				b.ReportMetric(took, "transfer-s")
				b.ReportMetric(2*took/(before+after), "ratio")
			}
			b.ReportMetric(peakResidentMB(b, d.server), "server-MB")
		})
	}
}

func smallFiles(b *testing.B, parent string, count int) string {
	dir := filepath.Join(parent, rand.Text())
	for i := range count {
		name := filepath.Join(dir, fmt.Sprint("box ", i/500), fmt.Sprint("letter ", i, ".txt"))
		require.NoError(b, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(b, os.WriteFile(name, []byte(strings.Repeat(rand.Text()+"\n", 40)), 0o644))
	}
	return dir
}

// BenchmarkSmallFileTransfer reports the time for each of 100,000 files of 1 kB over that for each of 10,000. Linear is 1.
func BenchmarkSmallFileTransfer(b *testing.B) {
	d, sources := startWithLocation(b)
	for b.Loop() {
		few, many := d.timeTransfer(b, smallFiles(b, sources, 10_000)), d.timeTransfer(b, smallFiles(b, sources, 100_000))
		b.ReportMetric(few, "10k-s")
		b.ReportMetric(many, "100k-s")
		b.ReportMetric(many/few/10, "growth")
	}
	b.ReportMetric(peakResidentMB(b, d.server), "server-MB")
}

// BenchmarkHundredSubmissions posts 100 packages at once, and times status calls until all are complete.
func BenchmarkHundredSubmissions(b *testing.B) {
	d, sources := startWithLocation(b)
	key := []string{"Authorization", "ApiKey " + d.UserName + ":" + d.Token}
	for b.Loop() {
		ids := make([]uuid.UUID, 100)
		var submitting sync.WaitGroup
		start := make(chan struct{})
		for i := range ids {
			body := map[string]string{"name": "box", "path": base64.StdEncoding.EncodeToString([]byte(smallFiles(b, sources, 50)))}
			submitting.Go(func() {
				<-start
				ids[i] = decode[struct{ ID uuid.UUID }](b, result{stdout: string(d.Do(b, http.MethodPost, "/api/v2beta/package", body, key...).Body)}).ID
			})
		}
		syscall.Sync()
		began := time.Now()
		close(start)
		submitting.Wait()
		var waits []time.Duration
		for _, id := range ids {
			for status := "PROCESSING"; status != "COMPLETE"; time.Sleep(10 * time.Millisecond) {
				require.Equal(b, "PROCESSING", status)
				asked := time.Now()
				answer := d.Do(b, http.MethodGet, "/api/transfer/status/"+id.String(), nil, key...)
				waits = append(waits, time.Since(asked))
				status = decode[struct{ Status string }](b, result{stdout: string(answer.Body)}).Status
			}
		}
		slices.Sort(waits)
		b.ReportMetric(time.Since(began).Seconds(), "all-complete-s")
		b.ReportMetric(waits[len(waits)/2].Seconds()*1000, "status-median-ms")
		b.ReportMetric(waits[len(waits)*99/100].Seconds()*1000, "status-p99-ms")
	}
	b.ReportMetric(peakResidentMB(b, d.server), "server-MB")
}
