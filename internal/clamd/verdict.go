package clamd

import (
	"fmt"
	"slices"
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
	// Malfunction says that an Unscannable verdict comes from a fault of clamd's,
	// such as a full disk, and so that any other file might have got it too.
	Malfunction bool
}

// Clean reports whether the bytes may be let through.
func (v Verdict) Clean() bool { return v.Status == Clean }

// idleTimeoutReply comes when a stream pauses for longer than clamd's
// ReadTimeout. It says nothing of the bytes.
const idleTimeoutReply = "COMMAND READ TIMED OUT"

// formatErrors are libclamav's words for a file that it can't make sense of.
var formatErrors = []string{"Can't parse data", "Bad format or broken data", "Can't unpack some data"}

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
		cause := strings.TrimSuffix(result, " ERROR")
		return Verdict{Status: Unscannable, Reason: fmt.Sprintf("the scanner met an error: %.120s", cause), Malfunction: !slices.Contains(formatErrors, cause)}
	}
	return Verdict{Status: Unscannable, Reason: "the scanner gave a reply that is not a verdict", Malfunction: true}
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
