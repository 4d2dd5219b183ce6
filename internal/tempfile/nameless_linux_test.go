package tempfile

import (
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestTheFileNeverHasAName(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	watcher, err := unix.InotifyInit1(unix.IN_NONBLOCK)
	require.NoError(t, err)
	t.Cleanup(func() { _ = unix.Close(watcher) })
	_, err = unix.InotifyAddWatch(watcher, dir, unix.IN_CREATE)
	require.NoError(t, err)

	file, err := New()
	require.NoError(t, err)
	defer file.Close()
	_, err = file.WriteString("a study list")
	require.NoError(t, err)
	_, err = unix.Read(watcher, make([]byte, 4096))
	require.ErrorIs(t, err, unix.EAGAIN, "a name was made")
}
