package capture

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

func written(server string, seconds ...int64) string {
	text := AppendTask(AppendHeader(nil, server), jsonval.Object{"taskId": "t"})
	for n, second := range seconds {
		call := Call{Method: CallTool, Name: fmt.Sprint("é\n", second), Time: time.Unix(second, 0), Held: []Note{{Place{"s", "find", "id"}, "x"}}}
		text = AppendCall(text, n+1, call, []byte("{\r\n\"n\": 12345678901234567890.5}"))
		if second == 3 {
			text = AppendFailure(text, n+1)
		}
	}
	return string(text)
}

func open(texts map[string]string) (*Set, error) {
	return Open(slices.Sorted(maps.Keys(texts)), func(path string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(texts[path])), nil })
}

func read(texts map[string]string) (calls []Call, cut []string, err error) {
	set, err := open(texts)
	if err != nil {
		return nil, nil, err
	}
	err = set.Each(func(call *Call) { calls = append(calls, *call) })
	return calls, set.Cut, err
}

func TestTheCallsOfSeveralGatesComeInTheOrderOfTime(t *testing.T) {
	calls, _, err := read(map[string]string{"a": written("a", 2, 3, 7), "b": written("b", 1, 4), "c": written("c"), "d": written("d", 9, 8), "e": ""})
	var got string
	for _, c := range calls {
		got += fmt.Sprintf("%s%d %t, ", c.Server, c.Time.Unix(), c.HasFailed)
	}
	if want := "b1 false, a2 false, a3 true, b4 false, a7 false, d9 false, d8 false, "; err != nil || got != want {
		t.Fatalf("%s%v", got, err)
	}
	first := calls[0]
	if got := fmt.Sprintf("%q %s %v %v %s:%d", first.Name, jsonval.Exact(first.Arguments), first.Task, first.Held, first.File, first.Line); got != `"é\n1" {"n":12345678901234567890.5} map[taskId:t] [{{s find id} x}] b:3` {
		t.Error(got)
	}
}

func TestACutAtAnyByteLosesOnlyThatCall(t *testing.T) {
	whole := written("a", 1, 3, 5)
	for end := range len(whole) {
		want, isCut := 0, false
		for line := range strings.Lines(whole[:end]) {
			isCut = !strings.Contains(whole, strings.TrimSpace(line)+"\n")
			if !isCut && strings.HasPrefix(line, `{"call"`) {
				want++
			}
		}
		if calls, cut, err := read(map[string]string{"a": whole[:end]}); err != nil || len(calls) != want || (cut != nil) != isCut {
			t.Fatalf("%q: %d calls, %v, %v", whole[:end], len(calls), cut, err)
		}
	}
}

func TestACaptureAsAnEditorSavesIt(t *testing.T) {
	clean := written("a", 1, 3)
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, text := range []string{"\ufeff" + clean, wide, strings.ReplaceAll(clean, "\n", " \r\n\r\n"), strings.TrimSpace(clean)} {
		if calls, cut, err := read(map[string]string{"a": text}); err != nil || len(calls) != 2 || !calls[1].HasFailed || cut != nil {
			t.Errorf("%q: %v, %v", text, calls, err)
		}
	}
	for text, want := range map[string]string{
		strings.ReplaceAll(clean, "\n", "\r"):            "a:1: lines must end in LF or CRLF",
		strings.Replace(clean, `"call":1`, `"call"`, 1):  "a:3: the line is not JSON",
		strings.Replace(clean, `"time"`, `"when"`, 1):    "a:3: a call needs",
		strings.Replace(clean, `ture":1`, `ture":2`, 1):  "a:1: the capture has format 2",
		strings.Replace(clean, `{"failed"`, `{"oth"`, 1): "a:5: the line is neither",
		clean + clean:         "a:6: a second capture",
		`{"event":"refused"}`: "a:1: this is not a capture",
		"some notes":          "a:1: this is not a capture",
	} {
		if _, _, err := read(map[string]string{"a": text}); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestASecondReadingIgnoresWhatAGateHasAdded(t *testing.T) {
	texts := map[string]string{"a": written("a", 1, 2)}
	set, _ := open(texts)
	for range 2 {
		count := 0
		if err := set.Each(func(*Call) { count++ }); err != nil || count != 2 {
			t.Error(count, err)
		}
		texts["a"] = written("a", 1, 2, 4)
	}
}
