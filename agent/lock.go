package agent

import (
	"errors"
	"os"
	"syscall"
)

// lockFile takes an exclusive lock, which ends when the file is closed or the
// process dies. Unless it is to wait, it fails if another has the lock.
func lockFile(file *os.File, wait bool) error {
	how := syscall.LOCK_EX
	if !wait {
		how |= syscall.LOCK_NB
	}
	for {
		if err := syscall.Flock(int(file.Fd()), how); !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
}
