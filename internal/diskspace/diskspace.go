// Package diskspace says how full a file system is.
package diskspace

import (
	"io/fs"
	"syscall"
)

// Space is a file system's size, and how much of it an ordinary user can still fill, in bytes.
type Space struct {
	Free int64 `json:"free"`
	Size int64 `json:"size"`
}

// Of measures the file system that holds dir.
func Of(dir string) (Space, error) {
	var stat syscall.Statfs_t
	if err := syscall.Statfs(dir, &stat); err != nil {
		return Space{}, &fs.PathError{Op: "measure", Path: dir, Err: err}
	}
	block := uint64(stat.Bsize)
	return Space{Free: int64(stat.Bavail * block), Size: int64(stat.Blocks * block)}, nil
}

// OfEach measures each named folder that can be.
func OfEach(dirs map[string]string) map[string]Space {
	spaces := map[string]Space{}
	for name, dir := range dirs {
		if space, err := Of(dir); err == nil {
			spaces[name] = space
		}
	}
	return spaces
}
