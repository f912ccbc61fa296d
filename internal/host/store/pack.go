package store

import (
	"bytes"
	"encoding/hex"
	"slices"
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

// phrasesStartingWith lists their numbers by their first byte.
var phrasesStartingWith = func() (numbers [256][]byte) {
	for i, phrase := range phrases {
		numbers[phrase[0]] = append(numbers[phrase[0]], byte(i))
	}
	return numbers
}()

// phraseAt gives the code and the length of the phrase that starts a text. The length is 0 if there is none.
func phraseAt(text []byte) (code byte, length int) {
	for _, number := range phrasesStartingWith[text[0]] {
		// Most differ in their fourth byte, which is quicker to compare.
		if phrase := phrases[number]; len(text) >= len(phrase) && text[3] == phrase[3] && string(text[:len(phrase)]) == phrase {
			return firstPhrase + number, len(phrase)
		}
	}
	return 0, 0
}

// isHexDigit is a table, since a processor cannot guess whether a hash's next digit is a letter.
var isHexDigit = func() (is [256]bool) {
	for _, digit := range "0123456789abcdef" {
		is[digit] = true
	}
	return is
}()

func pack(text []byte) []byte {
	packed, runs := make([]byte, 0, len(text)/2), make([][]byte, 0, 16)
	for len(text) > 0 {
		if code, length := phraseAt(text); length > 0 {
			packed, text = append(packed, code), text[length:]
			continue
		}
		digits := 0
		for digits < min(len(text), 2*maxRunBytes) && isHexDigit[text[digits]] {
			digits++
		}
		if digits < minRunDigits || len(runs) == maxRuns {
			plain := max(digits, 1)
			packed, text = append(packed, text[:plain]...), text[plain:]
			continue
		}
		run := text[:digits&^1]
		text = text[len(run):]
		if earlier := slices.IndexFunc(runs, func(other []byte) bool { return bytes.Equal(other, run) }); earlier >= 0 {
			packed = append(packed, sameRun, byte(earlier))
			continue
		}
		runs = append(runs, run)
		packed, _ = hex.AppendDecode(append(packed, hexRun, byte(len(run)/2)), run) // it has only pairs of digits
	}
	return packed
}

// unpack leaves a damaged run as it is. The text is then no JSON, which verifying reports.
func unpack(packed []byte) string {
	text, runs := make([]byte, 0, 2048), make([][]byte, 0, 16)
	for len(packed) > 0 {
		switch code, rest := packed[0], packed[1:]; {
		case code == hexRun && len(rest) > 0 && int(rest[0]) < len(rest):
			run := rest[1:][:rest[0]]
			text, runs, packed = hex.AppendEncode(text, run), append(runs, run), rest[1+len(run):]
		case code == sameRun && len(rest) > 0 && int(rest[0]) < len(runs):
			text, packed = hex.AppendEncode(text, runs[rest[0]]), rest[1:]
		case code >= firstPhrase && int(code-firstPhrase) < len(phrases):
			text, packed = append(text, phrases[code-firstPhrase]...), rest
		default:
			text, packed = append(text, code), rest
		}
	}
	return string(text)
}

// storedJSON is read from two columns, of which one is empty: format 1 stored plain text.
type storedJSON struct {
	plain  string
	packed []byte
}

func (j *storedJSON) String() string { return j.plain + unpack(j.packed) }
