package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/uuid"

	"github.com/intake/intake/api/schema"
	"github.com/intake/intake/client"
)

// documentsAtOnce keeps the scanner busy while other files are on their way.
const documentsAtOnce = 8

type documentsAdd struct {
	Files []string `arg:"" name:"file" help:"The files. Each keeps its name, without the folder."`
	projectFlags
	NoWait bool `help:"Stop once the files have arrived, without waiting for verdicts."`
}

// addition is one file on its way. The last two fields may be read once done is closed.
type addition struct {
	path string
	// after is the latest earlier file of the same size. Waiting for it makes
	// the first of two identical files the original.
	after *addition
	done  chan struct{}

	document schema.Document
	err      error
}

func (a *documentsAdd) Run(ctx context.Context) error {
	additions, err := planAdditions(a.Files)
	if err != nil {
		return withStatus(exitRefused, err)
	}
	c, project, err := a.openOrCreateProject(ctx)
	if err != nil {
		return err
	}
	if info, err := c.Info(ctx); err == nil && info.TestSignatures {
		fmt.Fprintln(os.Stderr, "Warning: this server has only a test signature, so real malware will not be caught.")
	}
	waiting := make(chan *addition, len(additions))
	for _, file := range additions {
		waiting <- file
	}
	close(waiting)
	for range documentsAtOnce {
		go func() {
			for file := range waiting {
				file.document, file.err = a.add(ctx, c, project.ID, file)
				close(file.done)
			}
		}()
	}
	return a.report(ctx, additions)
}

// planAdditions refuses the whole command if any file can't be sent.
func planAdditions(paths []string) (additions []*addition, err error) {
	latest := map[int64]*addition{}
	for _, path := range paths {
		size, problem := sendableSize(path)
		err = errors.Join(err, problem)
		latest[size] = &addition{path: path, after: latest[size], done: make(chan struct{})}
		additions = append(additions, latest[size])
	}
	return additions, err
}

func sendableSize(path string) (int64, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return 0, fmt.Errorf("%s: %w", safe(path), errors.Unwrap(err))
	case info.IsDir():
		return 0, fmt.Errorf("%s is a folder: name the files in it, as in %s", safe(path), shellWord(filepath.Clean(path))+"/*")
	case !info.Mode().IsRegular():
		return 0, fmt.Errorf("%s is not a plain file: save it as one first", safe(path))
	case info.Size() == 0:
		return 0, fmt.Errorf("%s is empty: leave it out", safe(path))
	}
	file, err := os.Open(path)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", safe(path), errors.Unwrap(err))
	}
	return info.Size(), file.Close()
}

func (a *documentsAdd) add(ctx context.Context, c *client.Client, project uuid.UUID, file *addition) (schema.Document, error) {
	if file.after != nil && !a.NoWait {
		<-file.after.done
	}
	opened, err := os.Open(file.path)
	if err != nil {
		return schema.Document{}, err
	}
	defer opened.Close()
	size, err := opened.Seek(0, io.SeekEnd)
	if err != nil {
		return schema.Document{}, err
	}
	send := c.AddDocument
	if a.NoWait {
		send = c.SendDocument
	}
	return send(ctx, project, filepath.Base(file.path), io.NewSectionReader(opened, 0, size))
}

// report prints each file as it ends, in the order given, and returns how the command ends.
func (a *documentsAdd) report(ctx context.Context, additions []*addition) error {
	var infected, held, lost, tooLarge int
	lines := json.NewEncoder(os.Stdout)
	lines.SetEscapeHTML(false)
	for _, file := range additions {
		<-file.done
		d := file.document
		switch {
		case ctx.Err() != nil && file.err != nil:
			return fmt.Errorf("stopped: the files that had arrived are still being scanned (see %s)", a.inProject("intake documents list"))
		case file.err != nil:
			fmt.Fprintf(os.Stderr, "%s: %s\n", safe(file.path), safe(file.err.Error()))
			if lost++; schema.CodeOf(file.err) == schema.CodePayloadTooLarge {
				tooLarge++
			}
			continue
		case d.Scan != nil && d.Scan.Verdict == schema.VerdictThreat:
			infected++
		case !d.Usable && d.Status != schema.DocumentUploaded:
			held++
		}
		if !a.JSON {
			fmt.Println(describeAddition(file.path, d))
		} else if err := lines.Encode(d); err != nil {
			return err
		}
	}
	err := a.sumUp(infected, held, lost)
	if tooLarge == len(additions) {
		return withStatus(exitRefused, err)
	}
	return err
}

func describeAddition(path string, d schema.Document) string {
	status := d.Status
	if d.Usable { // how far its indexing has got is chance
		status, d.TextNote = schema.DocumentStored, nil
	}
	line := fmt.Sprintf("%-12s  %s  %s", status, d.ID, safe(path))
	if note := documentNote(d); note != "" {
		line += "  (" + safe(note) + ")"
	}
	return line
}

func (a *documentsAdd) sumUp(infected, held, lost int) error {
	var faults []string
	if infected > 0 {
		faults = append(faults, counted(infected, "file is", "files are")+" infected, and in quarantine")
	}
	if held > 0 {
		faults = append(faults, counted(held, "file", "files")+" could not be scanned: an admin can settle that with "+a.inProject("intake documents review"))
	}
	if lost > 0 {
		faults = append(faults, counted(lost, "file was", "files were")+" not added")
	}
	if len(faults) == 0 {
		return nil
	}
	err := errors.New(strings.Join(faults, "; "))
	if infected > 0 {
		return withStatus(exitMalware, err)
	}
	return err
}
