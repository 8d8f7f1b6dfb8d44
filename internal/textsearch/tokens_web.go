package textsearch

import (
	"regexp"
	"strings"
)

// The tokens of the web: hosts, addresses, paths and markup.

// hostName scans the rest of a name whose first characters end at an offset. It returns the end of the longest
// host, whose last label has two letters or more and nothing else, and that of the whole name.
func (t *tokenizer) hostName(at int) (hostEnd, nameEnd int) {
	for at = t.skip(at, isASCIIAlnum); strings.ContainsRune(".-_", t.char(at)) && isASCIIAlnum(t.char(at+1)); {
		separator, label := t.text[at], at+1
		at = t.skip(label, isASCIIAlnum)
		if separator == '.' && at-label >= 2 && t.skip(label, isASCIILetter) == at {
			hostEnd = at
		}
	}
	if hostEnd == at && t.char(at) == ':' {
		hostEnd = max(hostEnd, t.digits(at+1))
	}
	return hostEnd, at
}

// address scans the rest of a host, a URL or an email address.
func (t *tokenizer) address(at int) (Kind, int) {
	if at < t.noHostUntil {
		return 0, 0
	}
	hostEnd, nameEnd := t.hostName(at)
	if t.char(nameEnd) == '@' {
		if end := t.mailHost(nameEnd + 1); end > 0 {
			return email, end
		}
	}
	if hostEnd == 0 {
		t.noHostUntil = nameEnd
		return 0, 0
	}
	if t.char(hostEnd) == '/' && isURLCharacter(t.char(hostEnd+1)) {
		t.hostEnd = hostEnd
		return url, t.skip(hostEnd, isURLCharacter)
	}
	return host, hostEnd
}

// mailHost scans what follows the @ of an email address.
func (t *tokenizer) mailHost(at int) int {
	if digitsEnd := t.digits(at); !isASCIIAlnum(t.char(at)) || digitsEnd > 0 && t.exponent(digitsEnd) > 0 {
		return 0
	}
	end, _ := t.hostName(at)
	return end
}

func isURLCharacter(r rune) bool {
	return ' ' < r && r <= '~' && !strings.ContainsRune("\"<>\\^`{|}", r)
}

// A pathState says what a file's path has had last.
type pathState uint8

const (
	inName pathState = iota
	afterNameDot
	afterSlash
	afterTilde
	afterFirstDot
	afterSlashDot
	afterTwoDots
)

// pathMoves lists the punctuation that may come in each state.
var pathMoves = [...]map[rune]pathState{
	inName:        {'-': inName, '.': afterNameDot, '/': afterSlash},
	afterSlash:    {'.': afterSlashDot, '~': afterTilde},
	afterTilde:    {'/': afterSlash},
	afterFirstDot: {'.': afterTwoDots, '/': afterSlash},
	afterSlashDot: {'.': afterTwoDots, '/': afterSlash},
	afterTwoDots:  {'/': afterSlash},
}

// file scans the rest of the longest path.
func (t *tokenizer) file(at int, state pathState) (end int) {
	fromSlash := state == afterSlash
	if fromSlash && at < t.noFileUntil {
		return 0
	}
	for ok := true; ok; at++ {
		r := t.char(at)
		if state == inName || state == afterTwoDots && (r == 0 || r == '/' || isSpace(r)) {
			end = at
		}
		if isASCIIAlnum(r) || r == '_' {
			state, ok = inName, state != afterFirstDot && state != afterTwoDots
		} else {
			state, ok = pathMoves[state][r]
		}
	}
	if fromSlash && end == 0 {
		t.noFileUntil = at
	}
	return end
}

var (
	entityPattern = regexp.MustCompile(`^&(?:[a-zA-Z:_][\pL\pN:_.-]*|#\d+|#[xX][[:xdigit:]]+);`)
	// attributesPattern matches the rest of a tag after its name.
	attributesPattern = regexp.MustCompile(`(?s)^(?:[\w\s\v=#/:.&?%~-]|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")*>`)
)

func matchAt(pattern *regexp.Regexp, text string, at int) int {
	if match := pattern.FindStringIndex(text[at:]); match != nil {
		return at + match[1]
	}
	return 0
}

// tag scans a tag, a declaration or a comment of XML.
func (t *tokenizer) tag(at int) int {
	rest, first := t.text[at:], t.char(at+1)
	if comment, ok := strings.CutPrefix(rest, "<!--"); ok && !t.noCommentEnds {
		if _, after, closed := strings.Cut(comment, "-->"); closed {
			return len(t.text) - len(after)
		}
		t.noCommentEnds = true
		return 0
	}
	if strings.HasPrefix(rest, "<?x") || first == '!' && t.char(at+2)|0x20 == 'd' {
		return matchAt(attributesPattern, t.text, at+3)
	}
	if !isASCIILetter(first) && first != ':' && first != '_' && (first != '/' || !isASCIILetter(t.char(at+2))) {
		return 0
	}
	nameEnd := t.skip(at+2, func(r rune) bool { return IsAlnum(r) || strings.ContainsRune(":_.-", r) })
	if strings.HasPrefix(t.text[nameEnd:], "/>") {
		return nameEnd + len("/>")
	}
	if r := t.char(nameEnd); r != '>' && !isSpace(r) {
		return 0
	}
	switch strings.ToLower(t.text[at+1 : nameEnd]) {
	case "script", "style":
		t.inScript = true
	case "/script", "/style":
		t.inScript = false
	}
	return matchAt(attributesPattern, t.text, t.skip(nameEnd, isSpace))
}
