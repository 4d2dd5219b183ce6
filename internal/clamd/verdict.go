package clamd

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Status is the kind of a verdict. Its zero value is none of them.
type Status string

// The statuses. Encrypted and Unscannable are neither clean nor infected.
const (
	Clean       Status = "clean"
	Infected    Status = "infected"
	Encrypted   Status = "encrypted"   // a password hides some of the content
	Unscannable Status = "unscannable" // clamd met a limit or an error
)

// Verdict is what clamd made of one stream. Its text is printable, and holds no
// path or address.
type Verdict struct {
	Status    Status
	Signature string // what was found, if Infected
	Reason    string // why it wasn't scanned, if Encrypted or Unscannable
}

// Clean reports whether the bytes may be let through.
func (v Verdict) Clean() bool { return v.Status == Clean }

// idleTimeoutReply comes when a stream pauses for longer than clamd's
// ReadTimeout. It says nothing of the bytes.
const idleTimeoutReply = "COMMAND READ TIMED OUT"

func parseReply(reply string) Verdict {
	result, ofStream := strings.CutPrefix(reply, "stream: ")
	name, found := strings.CutSuffix(result, " FOUND")
	switch {
	case !utf8.ValidString(reply) || strings.ContainsFunc(reply, unicode.IsControl):
	case ofStream && result == "OK":
		return Verdict{Status: Clean}
	case ofStream && found && name != "":
		return parseFinding(name)
	case strings.HasPrefix(result, "INSTREAM size limit exceeded"):
		return unscannable("it is larger than the scanner takes (StreamMaxLength)")
	case strings.HasSuffix(result, " ERROR") && !strings.Contains(result, "/"):
		return unscannable(fmt.Sprintf("the scanner met an error: %.120s", strings.TrimSuffix(result, " ERROR")))
	}
	return unscannable("the scanner gave a reply that is not a verdict")
}

// parseFinding tells malware from the alerts that clamd also reports as FOUND.
func parseFinding(name string) Verdict {
	switch {
	case strings.HasPrefix(name, "Heuristics.Encrypted."):
		return Verdict{Status: Encrypted, Reason: "it is password-protected"}
	case strings.HasPrefix(name, "Heuristics.Limits.Exceeded"):
		return unscannable(fmt.Sprintf("it is past a limit of the scanner (%.120s)", name))
	case name == "(null)": // some versions say this of a file over the limit
		return unscannable("it is past a limit of the scanner")
	default:
		return Verdict{Status: Infected, Signature: name}
	}
}

func unscannable(reason string) Verdict { return Verdict{Status: Unscannable, Reason: reason} }
