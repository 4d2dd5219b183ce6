//go:build linux

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/intake/intake/client"
	"github.com/intake/intake/internal/clamd"
	"github.com/intake/intake/internal/localstack"
	"github.com/intake/intake/internal/localstack/stacktest"
	"github.com/intake/intake/internal/samplepdf"
)

// BenchmarkDocumentsReachStored times `intake documents add` of 200 real PDFs, from
// its start to the last verdict, against clamd alone with a connection for each
// core. clamd is restarted before each side, so that neither inherits its cache.
func BenchmarkDocumentsReachStored(b *testing.B) {
	jose, present := joseSample()
	if !present {
		b.Skip("it needs the real papers in ../shared/samples/jose")
	}
	papers := filesUnder(b, filepath.Join(jose, "pdfs"))
	scanner := stacktest.OwnClamd(b, localstack.ClamdOptions{})
	d := startUpIn(b, filepath.Join(b.TempDir(), "data"), "--clamd", scanner.Addr())

	var alone, through time.Duration
	for round := 0; b.Loop(); round++ {
		files := map[string][]byte{}
		for i := range 200 {
			paper, err := os.ReadFile(papers[i%len(papers)])
			require.NoError(b, err)
			// A comment makes each a file of its own, and padding gives it a size of its own, as real ones have.
			files[fmt.Sprintf("%03d.pdf", i)] = fmt.Appendf(paper, "\n%% copy %d of round %d%*s\n", i, round, i, "")
		}
		paths, project := filesUnder(b, writeFolder(b, files)), fmt.Sprint("round ", round)
		timed := func(work func()) time.Duration {
			scanner.Stop()
			require.NoError(b, scanner.Restart(b.Context()))
			began := time.Now()
			work()
			return time.Since(began)
		}
		alone += timed(func() { scanAll(b, clamd.New(scanner.Addr()), files) })
		through += timed(func() { d.must(b, append([]string{"documents", "add", "--project", project}, paths...)...) })
		d.awaitIndexed(b, project, len(paths))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(alone.Seconds()/float64(b.N), "clamd-s")
	b.ReportMetric(through.Seconds()/float64(b.N), "intake-s")
	b.ReportMetric(through.Seconds()/alone.Seconds(), "x-clamd")
}

func scanAll(b *testing.B, scanner *clamd.Client, files map[string][]byte) {
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for name, data := range files {
		group.Go(func() error {
			verdict, err := scanner.Scan(b.Context(), bytes.NewReader(data))
			if err == nil && !verdict.Clean() {
				err = fmt.Errorf("%s is %s", name, verdict.Status)
			}
			return err
		})
	}
	require.NoError(b, group.Wait())
}

// BenchmarkDocumentsMemory reports how far the server's peak resident memory rises
// while ten PDFs of 100 MiB go through the gate at once.
func BenchmarkDocumentsMemory(b *testing.B) {
	const count, size = 10, 100<<20 - 4096
	dir := b.TempDir()
	var files []*os.File
	for i := range count {
		file, err := os.Create(filepath.Join(dir, fmt.Sprint(i, ".pdf")))
		require.NoError(b, err)
		defer file.Close()
		require.NoError(b, samplepdf.WriteSized(file, i, size))
		files = append(files, file)
	}
	var most float64
	for b.Loop() {
		d := startUp(b)
		api, err := client.New(d.URL, d.Token)
		require.NoError(b, err)
		project, err := api.EnsureProject(b.Context(), "large")
		require.NoError(b, err)

		require.NoError(b, os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", d.server.cmd.Process.Pid), []byte("5"), 0), "reset the peak")
		before := peakResidentMB(b, d.server)
		var group errgroup.Group
		for _, file := range files {
			group.Go(func() error {
				info, err := file.Stat()
				if err != nil {
					return err
				}
				added, err := api.AddDocument(b.Context(), project.ID, file.Name(), io.NewSectionReader(file, 0, info.Size()))
				if err == nil && !added.Usable {
					err = fmt.Errorf("%s is %s", added.Filename, added.Status)
				}
				return err
			})
		}
		require.NoError(b, group.Wait())
		most = max(most, peakResidentMB(b, d.server)-before)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(most, "MB-added")
}
