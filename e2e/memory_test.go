//go:build linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/intake/intake/api/schema"
	"github.com/intake/intake/internal/samplepdf"
)

// BenchmarkGibibyteUpload reports the peak resident memory of the CLI, serve and
// the agent, each a process, over one upload of just under 1 GiB.
func BenchmarkGibibyteUpload(b *testing.B) {
	for _, files := range []int{3, 10_000} {
		b.Run(fmt.Sprint(files, " files"), func(b *testing.B) {
			d, dir, list := startSeparate(b), b.TempDir(), "Title,PdfRelativePath\n"
			for i := range files {
				name := fmt.Sprint(i, ".pdf")
				file, err := os.Create(filepath.Join(dir, name))
				require.NoError(b, err)
				require.NoError(b, samplepdf.WriteSized(file, i, int64(1010<<20/files)))
				require.NoError(b, file.Close())
				list += name + "," + name + "\n"
			}
			listPath := filepath.Join(writeFolder(b, map[string][]byte{"list.csv": []byte(list)}), "list.csv")
			for b.Loop() {
				where := []string{"--project", "p", "--search", fmt.Sprint(b.Elapsed()), "--json"}
				d.must(b, append([]string{"studies", "import", listPath}, where...)...)
				cli := d.must(b, append([]string{"upload", dir, "--yes"}, where...)...)
				require.Equal(b, files, decode[schema.Upload](b, cli).Counts.Copied)
				b.ReportMetric(float64(cli.state.SysUsage().(*syscall.Rusage).Maxrss)*1024/1e6, "cli-MB")
			}
			b.ReportMetric(peakResidentMB(b, d.server), "serve-MB")
			b.ReportMetric(peakResidentMB(b, d.agent), "agent-MB")
		})
	}
}

func peakResidentMB(b *testing.B, p *process) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	require.NoError(b, err)
	kibibytes, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s+(\d+)`).FindSubmatch(status)[1]), 64)
	require.NoError(b, err)
	return kibibytes * 1024 / 1e6
}
