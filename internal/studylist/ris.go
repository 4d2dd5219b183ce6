package studylist

import (
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/google/uuid"
)

// risTypes names the reference types as EndNote does.
var risTypes = map[string]string{
	"JOUR": "Journal Article", "BOOK": "Book", "CHAP": "Book Section", "CONF": "Conference Proceedings",
	"CPAPER": "Conference Paper", "THES": "Thesis", "RPRT": "Report", "ELEC": "Web Page", "UNPB": "Unpublished Work",
	"EJOUR": "Electronic Article", "MGZN": "Magazine Article", "NEWS": "Newspaper Article", "DATA": "Dataset",
	"PAT": "Patent", "GEN": "",
}

// risRecord holds each tag's values in order. The lines of a value are kept apart.
type risRecord struct {
	line int
	tags map[string][][]string
	last string
}

func (l *list) readRIS() error {
	t, err := l.openText()
	if err != nil {
		return err
	}
	var open *risRecord
	for {
		if open == nil {
			t.startRecord(t.line + 1)
		}
		line, err := t.readLine()
		atEnd := errors.Is(err, io.EOF)
		if err != nil && !atEnd {
			return err
		}
		tag, value := cutRISTag(line)
		if open != nil && (atEnd || tag == "ER" || tag == "TY") {
			if err := l.emit(open.draft()); err != nil {
				return err
			}
			open = nil
		}
		switch {
		case atEnd:
			return nil
		case tag == "TY":
			t.startRecord(t.line)
			open = &risRecord{line: t.line, tags: map[string][][]string{}}
			open.add(tag, value)
		case open != nil:
			open.add(tag, value)
		case tag == "TI" || tag == "T1":
			return Refuse(t.line, `this title is outside any record: put a line such as "TY  - JOUR" at the start of its record`)
		}
	}
}

// cutRISTag returns a line's tag and value, or no tag and the whole line.
func cutRISTag(line string) (tag, value string) {
	line = strings.TrimPrefix(line, "\ufeff") // where exports were joined
	isCapital := func(c byte) bool { return c >= 'A' && c <= 'Z' }
	if len(line) < 5 || !isCapital(line[0]) || !isCapital(line[1]) && (line[1] < '0' || line[1] > '9') {
		return "", line
	}
	if line[2:5] == "  -" {
		return line[:2], line[5:]
	}
	if gap := typesetGap.FindString(line[2:]); gap != "" {
		return line[:2], line[2+len(gap):]
	}
	return "", line
}

// typesetGap is what follows a tag once a web page or a word processor has had it.
var typesetGap = regexp.MustCompile(`^\p{Zs}{2}[-–]`)

func (r *risRecord) add(tag, value string) {
	if tag != "" {
		r.last = tag
		r.tags[tag] = append(r.tags[tag], nil)
	}
	if value = strings.TrimSpace(value); value != "" {
		values := r.tags[r.last]
		values[len(values)-1] = append(values[len(values)-1], value)
	}
}

// text returns the first value of the first of the tags that has one.
func (r *risRecord) text(tags ...string) string {
	for _, tag := range tags {
		for _, lines := range r.tags[tag] {
			if len(lines) > 0 {
				return strings.Join(lines, "\n")
			}
		}
	}
	return ""
}

// list returns every line of the first of the tags that has any.
func (r *risRecord) list(tags ...string) (all []string) {
	for _, tag := range tags {
		for _, lines := range r.tags[tag] {
			all = append(all, lines...)
		}
		if len(all) > 0 {
			break
		}
	}
	return all
}

func (r *risRecord) draft() *draft {
	firstLine := func(tag string) string {
		line, _, _ := strings.Cut(r.text(tag), "\n")
		return line
	}
	d := &draft{
		Record: Record{
			Line:            r.line,
			Title:           r.text("TI", "T1"),
			Authors:         r.list("AU", "A1"),
			PublicationName: r.text("T2", "JF", "JO"),
			AlternateName:   r.text("J2", "JA"),
			Abstract:        strings.Join(r.list("AB", "N2"), "\n"),
			URL:             firstLine("UR"),
			AuthorAddress:   strings.Join(r.list("AD"), "; "),
			DOI:             r.text("DO"),
			ReferenceType:   firstLine("TY"),
			Keywords:        r.list("KW"),
		},
		year:        r.text("PY", "Y1"),
		date:        r.text("DA"),
		attachments: r.list("L1"),
	}
	if name, ok := risTypes[d.ReferenceType]; ok {
		d.ReferenceType = name
	}
	// Other programs number their records in ID from 1, which identifies nothing
	// outside one library, and use LB and M3 freely. They count in our exports only.
	if id, err := uuid.Parse(r.text("ID")); err == nil {
		d.ID, d.CustomID = id, r.text("LB")
		if exact := r.text("M3"); exact != "" {
			d.ReferenceType = exact
		}
	}
	return d
}
