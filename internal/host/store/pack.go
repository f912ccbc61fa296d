package store

import (
	"encoding/hex"
	"slices"
	"strings"
)

// An entry's JSON is stored packed, in about a third of its bytes. JSON holds no control character, so those stand for what recurs:
// hexRun is followed by a length and that many bytes, sameRun by the number of an earlier run, and the others are phrases.
const (
	hexRun byte = iota
	sameRun
	firstPhrase

	minRunDigits, maxRunBytes, maxRuns = 16, 255, 256
)

// phrases are a part of the stored format: none may change or move, and there is room for 30. Of two that start alike, the longer is first.
var phrases = []string{
	`{"approval":null`, `,"args_fingerprint":"hmac-sha256:`, `","decision":"allow","event":"`, `,"decision":"`, `","event":"`,
	`","forwarded":true`, `","forwarded":false`, `,"kind":"cloakpipe.decision/v1","mode":"enforce"`, `,"kind":"`, `,"mode":"`,
	`,"operation_id":"op-`, `,"operation_id":null`, `,"outcome":null`, `,"outcome":"committed"`, `,"path":null`,
	`,"policy_digest":"sha256:`, `,"policy_digest":null`, `,"policy_version":"sha256:`, `","prev_hash":"`, `","reason":"`,
	`,"release":"sha256:`, `","release_name":"`, `","seq":`, `,"server":"`, `,"signer":"ed25519:`,
	`","task_id":`, `,"tool":"`, `","ts":"`, `Z","entry_hash":"`, `","sig":"`,
}

var shorten, lengthen = func() (*strings.Replacer, *strings.Replacer) {
	var pairs []string
	for i, phrase := range phrases {
		pairs = append(pairs, phrase, string(rune(int(firstPhrase)+i)))
	}
	forward := strings.NewReplacer(pairs...)
	slices.Reverse(pairs)
	return forward, strings.NewReplacer(pairs...)
}()

func isHexDigit(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c && c <= 'f' }

func pack(json []byte) []byte {
	text := shorten.Replace(string(json))
	packed := make([]byte, 0, len(text))
	var runs []string
	for text != "" {
		digits := 0
		for digits < min(len(text), 2*maxRunBytes) && isHexDigit(text[digits]) {
			digits++
		}
		if digits < minRunDigits || len(runs) == maxRuns {
			plain := max(digits, 1)
			packed, text = append(packed, text[:plain]...), text[plain:]
			continue
		}
		run := text[:digits&^1]
		text = text[len(run):]
		if earlier := slices.Index(runs, run); earlier >= 0 {
			packed = append(packed, sameRun, byte(earlier))
			continue
		}
		runs = append(runs, run)
		packed, _ = hex.AppendDecode(append(packed, hexRun, byte(len(run)/2)), []byte(run)) // it has only pairs of digits
	}
	return packed
}

// unpack leaves a damaged run as it is. The text is then no JSON, which verifying reports.
func unpack(packed []byte) string {
	text := make([]byte, 0, 2*len(packed))
	var runs [][]byte
	for len(packed) > 0 {
		switch code, rest := packed[0], packed[1:]; {
		case code == hexRun && len(rest) > 0 && int(rest[0]) < len(rest):
			run := rest[1:][:rest[0]]
			text, runs, packed = hex.AppendEncode(text, run), append(runs, run), rest[1+len(run):]
		case code == sameRun && len(rest) > 0 && int(rest[0]) < len(runs):
			text, packed = hex.AppendEncode(text, runs[rest[0]]), rest[1:]
		default:
			text, packed = append(text, code), rest
		}
	}
	return lengthen.Replace(string(text))
}

// storedJSON is read from two columns, of which one is empty: format 1 stored plain text.
type storedJSON struct {
	plain  string
	packed []byte
}

func (j *storedJSON) String() string { return j.plain + unpack(j.packed) }
