package bagit

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/intake/intake/internal/bagit/checksums"
)

const (
	manifestFile    = "manifest-sha256.txt"
	tagManifestFile = "tagmanifest-sha256.txt"
)

// PayloadFile is a file under data/ that the caller has hashed.
type PayloadFile struct {
	Path   string // from the top of the bag, so it starts with data/
	Size   int64
	SHA256 [sha256.Size]byte
}

// Contents is what [Write] says about a payload.
type Contents struct {
	Payload  []PayloadFile     // every file under data/; Write sorts the slice
	Info     []Field           // for bag-info.txt, where Write adds Payload-Oxum; values may be any text
	TagFiles map[string][]byte // further tag files, by path from the top of the bag
}

// Write makes a bag of a folder that holds only data/. It reads no payload, but refuses a list whose
// names and sizes aren't those on disk. A payload that no bag can hold, such as a link or a name
// that isn't UTF-8, is a [*checksums.InvalidError].
//
// The tag files are synced, and bagit.txt is the last to appear, so an interrupted Write leaves no
// valid bag and may be run again. Syncing the payload is up to whoever wrote it.
//
// The bag is BagIt 1.0 unless a name holds a %. Version 1.0 must spell that %25, which the Library
// of Congress's bagit-python, and so Archivematica, takes for another file. Such a bag is declared
// as 0.97, where a % is itself. Only a name that holds the very text %0A or %0D, which that tool
// can't read in any version, keeps the bag at 1.0.
func Write(ctx context.Context, root *os.Root, c Contents) error {
	slices.SortFunc(c.Payload, func(a, b PayloadFile) int { return strings.Compare(a.Path, b.Path) })
	if err := c.check(ctx, root); err != nil {
		return fmt.Errorf("write bag: %w", err)
	}
	if err := c.write(ctx, root); err != nil {
		return fmt.Errorf("write bag: %w", err)
	}
	return nil
}

func (c Contents) check(ctx context.Context, root *os.Root) error {
	for _, field := range c.Info {
		if !validLabel(field.Label) {
			return fmt.Errorf("%q can't be a label in %s", field.Label, infoFile)
		}
	}
	for name := range c.TagFiles {
		reserved := slices.Contains([]string{".", "data", declarationFile, infoFile, fetchFile}, name)
		if !fs.ValidPath(name) || reserved || isPayload(name) || manifestName.MatchString(name) {
			return fmt.Errorf("%q can't be the name of a further tag file", name)
		}
	}
	ledger, err := checksums.List(ctx, root.FS())
	if err != nil {
		return err
	}
	if err := ledger.Err(); err != nil {
		return err
	}
	return c.compare(ledger)
}

// compare makes sure that the folder holds the listed payload, and nothing else that Write won't replace.
func (c Contents) compare(ledger *checksums.Ledger) error {
	rest := c.Payload
	for file := range ledger.Files() {
		_, further := c.TagFiles[file.Path]
		switch {
		case further, slices.Contains([]string{declarationFile, infoFile, manifestFile, tagManifestFile}, file.Path):
		case !isPayload(file.Path), len(rest) == 0, file.Path < rest[0].Path:
			return fmt.Errorf("%q is in the folder but not among the contents", file.Path)
		case file.Path != rest[0].Path:
			return fmt.Errorf("%q isn't under data/, or is given twice", rest[0].Path)
		case file.Size != rest[0].Size:
			return fmt.Errorf("%q has %d bytes, but %d were hashed", file.Path, file.Size, rest[0].Size)
		default:
			rest = rest[1:]
		}
	}
	if len(rest) > 0 {
		return fmt.Errorf("%q isn't under data/, or is given twice", rest[0].Path)
	}
	return nil
}

func (c Contents) write(ctx context.Context, root *os.Root) error {
	info := c.infoText()
	if len(info) > maxInfoSize {
		return fmt.Errorf("%s would be larger than the limit of %d bytes", infoFile, maxInfoSize)
	}
	if err := root.Remove(declarationFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := root.MkdirAll("data", 0o750); err != nil {
		return err
	}
	version, encode := c.version()
	declaration := fmt.Appendf(nil, "%s: %s\n%s: UTF-8\n", versionLabel, version, encodingLabel)
	files := map[string][]byte{infoFile: info}
	maps.Copy(files, c.TagFiles)

	manifestSum := sha256.New()
	err := writeSynced(root, manifestFile, func(w io.Writer) {
		w = io.MultiWriter(w, manifestSum)
		for _, file := range c.Payload {
			fmt.Fprintf(w, "%x  %s\n", file.SHA256, encode.Replace(file.Path))
		}
	})
	if err != nil {
		return err
	}
	tags := fmt.Appendf(nil, "%x  %s\n%x  %s\n", sha256.Sum256(declaration), declarationFile, manifestSum.Sum(nil), manifestFile)
	names := slices.Sorted(maps.Keys(files))
	for _, name := range names {
		tags = fmt.Appendf(tags, "%x  %s\n", sha256.Sum256(files[name]), encode.Replace(name))
	}
	files[tagManifestFile], files[declarationFile] = tags, declaration
	for _, name := range append(names, tagManifestFile, declarationFile) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := writeSynced(root, name, func(w io.Writer) { _, _ = w.Write(files[name]) }); err != nil {
			return err
		}
	}
	return nil
}

// version picks the version to declare, and its way of encoding paths.
func (c Contents) version() (string, *strings.Replacer) {
	var percent, ambiguous bool
	see := func(name string) {
		if strings.Contains(name, "%") {
			percent = true
			ambiguous = ambiguous || decodeBreaks.Replace(name) != name
		}
	}
	for _, file := range c.Payload {
		see(file.Path)
	}
	for name := range c.TagFiles {
		see(name)
	}
	if percent && !ambiguous {
		return "0.97", encodeBreaks
	}
	return "1.0", encodeAll
}

// writeSynced makes a file and each folder above it durable. The writer given to fill remembers its first error.
func writeSynced(root *os.Root, name string, fill func(io.Writer)) error {
	if err := root.MkdirAll(path.Dir(name), 0o750); err != nil {
		return err
	}
	f, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o640)
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(f, 64<<10)
	fill(w)
	if err := errors.Join(w.Flush(), f.Sync(), f.Close()); err != nil {
		return err
	}
	for name != "." {
		name = path.Dir(name)
		folder, err := root.Open(name)
		if err != nil {
			return err
		}
		if err := errors.Join(folder.Sync(), folder.Close()); err != nil {
			return err
		}
	}
	return nil
}
