package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/intake/intake/api/schema"
	"github.com/intake/intake/internal/archive"
	"github.com/intake/intake/internal/pathkey"
	"github.com/intake/intake/internal/pdfsniff"
)

// maxListed is how many files are looked at before a folder is taken for the wrong one.
const maxListed = 100_000

var (
	errLink    = errors.New("it is a link: put the file itself in the folder")
	errSpecial = errors.New("it is not an ordinary file: take it out of the folder")
	errTooMany = fmt.Errorf("it holds more than %d files, and one upload takes %d: is it the right folder?", maxListed, archive.UploadLimits.Entries)
)

// Folder is a folder of PDFs, checked by the rules that the server's agent
// applies. The litter of macOS and Windows is in neither of its lists.
type Folder struct {
	// Files are what an upload would send, in the order of their paths. A caller may remove some.
	Files []FolderFile
	// Problems are what an upload would leave out, in the order of their paths.
	// Show them to the user, and upload only with their consent.
	Problems []FileProblem
	// Unwrapped names the one folder that a ZIP had around everything, which is in no path.
	Unwrapped string

	spool *os.File
}

// FolderFile is a PDF that can be uploaded.
type FolderFile struct {
	// Path is relative to the inside of the folder, with forward slashes.
	Path string
	Size int64

	onDisk  string
	entry   *archive.Entry
	spooled io.ReaderAt
}

// FileProblem is a file or a folder that can't be uploaded.
type FileProblem struct {
	Path string
	// Detail says what is wrong and what to do.
	Detail string
}

// OpenFolder checks the folder, or the ZIP of a folder, at path. It refuses one
// that is empty, or too much for one upload. A ZIP's PDFs are unpacked into one
// temporary file, which [Folder.Close] frees.
func OpenFolder(ctx context.Context, path string) (*Folder, error) {
	f := &Folder{}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		err = withoutPath(err)
	case info.IsDir():
		err = f.walk(ctx, path)
	case info.Mode().IsRegular():
		err = f.unzip(ctx, path, info.Size())
	default:
		err = errors.New("it is neither a folder nor a ZIP")
	}
	if err != nil {
		_ = f.Close()
		return nil, fmt.Errorf("can't upload %s: %w", path, err)
	}
	slices.SortStableFunc(f.Problems, func(a, b FileProblem) int { return strings.Compare(a.Path, b.Path) })
	return f, nil
}

// Close frees what the folder holds. It can't be uploaded afterwards.
func (f *Folder) Close() error {
	if f.spool == nil {
		return nil
	}
	err := f.spool.Close()
	_ = os.Remove(f.spool.Name()) // already gone, except on Windows
	f.spool = nil
	return err
}

// Paths returns the paths of Files, for [Client.Preview].
func (f *Folder) Paths() []string {
	paths := make([]string, len(f.Files))
	for i, file := range f.Files {
		paths[i] = file.Path
	}
	return paths
}

// PayloadBytes returns how much an upload of Files would send.
func (f *Folder) PayloadBytes() int64 { return archive.PackedSize(f.sources()) }

func (f *Folder) sources() []archive.Source {
	sources := make([]archive.Source, len(f.Files))
	for i, file := range f.Files {
		sources[i] = archive.Source{Name: file.Path, Size: file.Size, Path: file.onDisk, Content: file.spooled}
	}
	return sources
}

func (f *Folder) reject(path string, problem error) {
	f.Problems = append(f.Problems, FileProblem{Path: path, Detail: problem.Error()})
}

// consider puts a file in one of the two lists.
func (f *Folder) consider(file FolderFile, open func() (io.ReadCloser, error)) {
	if err := checkFile(file, open); err != nil {
		f.reject(file.Path, err)
	} else {
		f.Files = append(f.Files, file)
	}
}

func checkFile(file FolderFile, open func() (io.ReadCloser, error)) error {
	if !utf8.ValidString(file.Path) {
		return errors.New("the name is not valid UTF-8: rename it")
	}
	if _, err := pathkey.Stored(file.Path); err != nil {
		return err
	}
	if limit := archive.UploadLimits.EntryBytes; file.Size > limit {
		return fmt.Errorf("it is over the %s that one file may be: make it smaller", archive.FormatBytes(limit))
	}
	content, err := open()
	if err != nil {
		return unreadable(err)
	}
	defer content.Close()
	head, err := io.ReadAll(io.LimitReader(content, pdfsniff.HeadBytes))
	if err != nil {
		return unreadable(err)
	}
	return pdfsniff.Check(head)
}

func unreadable(err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return errors.New("it can't be read: give yourself permission to read it")
	}
	return fmt.Errorf("it can't be read: %w", withoutPath(err))
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// judgeWhole applies the rules that concern the files together.
func (f *Folder) judgeWhole() error {
	slices.SortStableFunc(f.Files, func(a, b FolderFile) int { return strings.Compare(a.Path, b.Path) })
	f.rejectCollisions()
	switch size := f.PayloadBytes(); {
	case len(f.Files)+len(f.Problems) == 0:
		return errors.New("there are no files in it")
	case len(f.Files) > archive.UploadLimits.Entries:
		return fmt.Errorf("it holds %d PDFs, and one upload takes %d: upload it in several parts", len(f.Files), archive.UploadLimits.Entries)
	case size > schema.MaxPayloadBytes:
		return fmt.Errorf("its PDFs come to %s (%d bytes packed), and one upload takes %s: upload it in several parts",
			archive.FormatBytes(size), size, archive.FormatBytes(schema.MaxPayloadBytes))
	}
	return nil
}

// rejectCollisions leaves out both files of a collision: only the user knows which is the right one.
func (f *Folder) rejectCollisions() {
	paths := f.Paths()
	rivals := map[int]error{}
	for _, c := range pathkey.Collisions(paths) {
		format := "it would be stored under the same name as %q: rename or remove one"
		if c.Folder {
			format = "it collides with %q, as a file and a folder can't share a name: rename one"
		}
		rivals[c.First], rivals[c.Second] = fmt.Errorf(format, paths[c.Second]), fmt.Errorf(format, paths[c.First])
	}
	all := f.Files
	f.Files = nil
	for i, file := range all {
		if problem, collides := rivals[i]; collides {
			f.reject(file.Path, problem)
		} else {
			f.Files = append(f.Files, file)
		}
	}
}
