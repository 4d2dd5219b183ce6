package main

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/intake/intake/internal/wire"
)

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// printResult prints value under --json, and otherwise a line for people.
func (f clientFlags) printResult(value any, format string, args ...any) error {
	if f.JSON {
		return printJSON(value)
	}
	_, err := fmt.Println(safe(fmt.Sprintf(format, args...)))
	return err
}

// printDone is printResult for a route that answers with nothing, and so prints nothing under --json.
func (f clientFlags) printDone(format string, args ...any) error {
	if f.JSON {
		return nil
	}
	return f.printResult(nil, format, args...)
}

// printList prints items as a JSON array under --json, and otherwise as a table
// under header, whose columns are separated by tabs.
func printList[T any](f clientFlags, items []T, header string, row func(T) []any) error {
	if f.JSON {
		return printJSON(append([]T{}, items...))
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, header)
	for _, item := range items {
		var cells []string
		for _, value := range row(item) {
			cells = append(cells, cell(value))
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

// cell writes one value of a table for people.
func cell(value any) string {
	switch v := value.(type) {
	case nil:
		return "-"
	case time.Time:
		return v.Local().Format(time.DateTime)
	case *time.Time:
		if v == nil {
			return "-"
		}
		return cell(*v)
	case bool:
		if v {
			return "yes"
		}
		return "no"
	case string:
		if v == "" {
			return "-"
		}
	}
	return safe(fmt.Sprint(value))
}

// clock writes a time within a sentence, with its date unless that is today's.
func clock(t time.Time) string {
	if t = t.Local(); t.Format(time.DateOnly) != time.Now().Format(time.DateOnly) {
		return t.Format("15:04 MST on 2 January")
	}
	return t.Format("15:04:05 MST")
}

// safe keeps text that others wrote from steering the terminal.
func safe(text string) string { return wire.Cut(text, 2048) }

var plainWord = regexp.MustCompile(`^[\pL\pN_@%+:,./-]+$`)

// shellWord quotes text for a command that the user may paste.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(safe(text), "'", `'\''`) + "'"
}
