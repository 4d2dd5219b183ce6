package tempfile

import (
	"os"

	"golang.org/x/sys/unix"
)

func nameless() (*os.File, error) {
	return os.OpenFile(os.TempDir(), os.O_RDWR|os.O_EXCL|unix.O_TMPFILE, 0o600)
}
