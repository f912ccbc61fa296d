package ledger

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

func recordedOf(t interface{ Fatal(...any) }, text string) []byte {
	value, err := jsonval.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return Recorded(value.(jsonval.Object))
}

func TestAnEntryVerifiesWhateverItRecords(t *testing.T) {
	key := keys.Generate()
	proptest.Check(t, func(t *rapid.T) {
		quoted := func(label string) string {
			return string(jsonval.Exact(rapid.String().Draw(t, label) + rapid.SampledFrom([]string{"", "\u2028<", "\U0001f600", "\uff5e", "\x00"}).Draw(t, "end")))
		}
		number := rapid.StringMatching(`-?(0|[1-9][0-9]{0,25})(\.[0-9]{1,25})?(e-?[0-9]{1,3})?`).Draw(t, "number")
		recorded := recordedOf(t, `{`+quoted("name")+`:{"\uff5ex":`+number+`,"\ud83d\ude00x":[`+quoted("text")+`]}}`)
		line, err := extend(new(Start), Entry{Recorded: recorded, ReleaseName: "r", Server: "s", Approver: key.ID}, key)
		if err == nil {
			_, err = walk(key.Public, string(line))
		}
		if err != nil {
			t.Fatalf("%s: %v", line, err)
		}
	})
}

func TestNoRecordedValueIsChangedInSilence(t *testing.T) {
	for arguments, want := range map[string]string{
		`{}`:                        ``,
		`{"b":1.50,"a":[null]}`:     `{"a":[null],"b":1.5}`,
		`{"n":100.000000000000001}`: `{"n":"100.000000000000001"}`,
		`{"n":[9007199254740993]}`:  `{"n":[9007199254740993]}`,
		`{"n":1e999}`:               `{"n":"(not recorded: a number is out of range)"}`,
		`{"s":"` + strings.Repeat("x", 4095) + `"}`: `{"s":"(not recorded: 4097 bytes)"}`,
	} {
		if got := string(recordedOf(t, arguments)); got != want {
			t.Errorf("got %.100s, want %s", got, want)
		}
	}
}
