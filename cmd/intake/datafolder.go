package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// clientEnvFile, in the data folder of `intake up`, holds the lines INTAKE_URL=,
// INTAKE_USER= and INTAKE_TOKEN= of the first admin.
const clientEnvFile = "client.env"

// defaultDataFolder is where `intake up` keeps everything without the flag
// --data, and so where client commands look for it.
func defaultDataFolder() (string, error) {
	if named := os.Getenv("INTAKE_DATA"); named != "" {
		return filepath.Abs(named)
	}
	if base := os.Getenv("XDG_DATA_HOME"); base != "" {
		return filepath.Join(base, "intake"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("find the default data folder: %w", err)
	}
	return filepath.Join(home, ".local", "share", "intake"), nil
}

// dataFolder is the folder of a running `intake up`, which holds its lock.
type dataFolder struct {
	path string
	lock *os.File
}

// openDataFolder creates and locks a folder, or the default one. The kernel
// drops the lock with the process, so none is left by a crash.
func openDataFolder(path string) (folder *dataFolder, err error) {
	if path == "" {
		if path, err = defaultDataFolder(); err != nil {
			return nil, err
		}
	}
	// Others may pass through, to reach shared/. Each private part guards itself.
	if err := os.MkdirAll(path, 0o711); err != nil {
		return nil, fmt.Errorf("--data: %w", err)
	}
	folder = &dataFolder{path: path}
	if folder.lock, err = os.OpenFile(folder.join("up.lock"), os.O_CREATE|os.O_RDWR, 0o600); err != nil {
		return nil, fmt.Errorf("--data: %w", err)
	}
	if err := syscall.Flock(int(folder.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		folder.close()
		return nil, fmt.Errorf("is another intake up running in %s? Stop it, or choose another --data: %w", path, err)
	}
	// Scripts take client.env's appearance to mean that the server is ready.
	if err := os.Remove(folder.join(clientEnvFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		folder.close()
		return nil, err
	}
	return folder, nil
}

func (f *dataFolder) join(name string) string { return filepath.Join(f.path, name) }

// writeSecret makes a file that only this user can read appear whole.
func (f *dataFolder) writeSecret(name, content string) error {
	draft := f.join(name + ".new")
	if err := os.WriteFile(draft, []byte(content), 0o600); err != nil {
		return err
	}
	return os.Rename(draft, f.join(name))
}

func (f *dataFolder) close() { _ = f.lock.Close() }
