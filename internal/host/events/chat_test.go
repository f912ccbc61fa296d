package events

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// mark is in all of an agent's text, so that a receiver can tell where that has gone.
const mark = "Ω"

var active = regexp.MustCompile(`://|\pL[.。]\pL|@\w|mailto:|[\x{202e}\x{200b}\x{2028}\r]`)

func fits(text string, limit int) bool { return text != "" && len(utf16.Encode([]rune(text))) <= limit }

// judgeSlack holds a message to Slack's documented limits, and gives its text.
func judgeSlack(body []byte) (all string, err error) {
	var m struct {
		Text   string
		Blocks []struct {
			Type string
			Text struct {
				Type, Text string
				Emoji      *bool
			}
		}
	}
	if json.Unmarshal(body, &m) != nil || !fits(m.Text, 4000) || strings.Contains(m.Text, mark) || len(m.Blocks) > 50 {
		return "", errors.New("a bad message")
	}
	for _, block := range m.Blocks {
		text := block.Text
		isPlain := text.Type == "plain_text" && text.Emoji != nil && !*text.Emoji
		switch {
		case !fits(text.Text, map[string]int{"header": 150, "section": 3000}[block.Type]):
			return "", errors.New("a block is empty or too long")
		case !isPlain && (block.Type == "header" || strings.Contains(text.Text, mark)), strings.ContainsAny(text.Text, "<>"), isPlain && active.MatchString(text.Text):
			return "", fmt.Errorf("%q can format, link or mention", text.Text)
		}
		all += text.Text + "\n"
	}
	return all, nil
}

// judgeDiscord does the same for Discord.
func judgeDiscord(body []byte) (all string, err error) {
	var m struct {
		Content  string
		Mentions struct{ Parse []string } `json:"allowed_mentions"`
	}
	if json.Unmarshal(body, &m) != nil || !fits(m.Content, 2000) || m.Mentions.Parse == nil || len(m.Mentions.Parse) > 0 {
		return "", errors.New("a bad message")
	}
	for i, part := range strings.Split(m.Content, "```") {
		if isCode := i%2 == 1; !isCode && strings.Contains(part, mark) || isCode && (strings.Contains(part, "`") || active.MatchString(part)) {
			return "", fmt.Errorf("%q can format, link or mention", part)
		}
	}
	return m.Content, nil
}

// chat gives a function that sends an event to a strict receiver, and gives what a person reads.
func chat(t *testing.T, format string) func(*Event) (string, error) {
	judge := map[string]func([]byte) (string, error){"slack": judgeSlack, "discord": judgeDiscord}[format]
	r := receive(t, func(_ int, w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if _, err := judge(body); err != nil {
			w.WriteHeader(http.StatusBadRequest)
		}
	})
	w := openWebhook(t, Config{Webhooks: []string{r.url}, Format: format})
	return func(e *Event) (string, error) {
		refusal := w.Send(t.Context(), e)
		text, err := judge(r.posts[r.count()-1].body)
		return text, errors.Join(refusal, err)
	}
}

func TestDiscordIsAskedToConfirmEachMessage(t *testing.T) {
	queries := make(chan string, 1)
	r := receive(t, func(_ int, _ http.ResponseWriter, r *http.Request) { queries <- r.URL.RawQuery })
	for format, want := range map[string]string{"discord": "thread_id=7&wait=true", "generic": "thread_id=7"} {
		must(t, openWebhook(t, Config{Webhooks: []string{r.url + "/api/webhooks/1/token?thread_id=7"}, Format: format}).Send(t.Context(), Sample()))
		same(t, <-queries, want)
	}
}

func request(shown jsonval.Object) *Event {
	e := Sample()
	e.isSample, e.Approval.Shown = false, jsonval.Exact(shown)
	return e
}

func TestAnAgentsTextStaysTextAndFits(t *testing.T) {
	piece := rapid.SampledFrom([]string{
		"<!channel>", "<@U123>", "@everyone", "<@&1>", "https://evil.example/x", "www.evil。example", "[a](http://b.c)", "mailto:a@b.co", "```", "`", "*b*", "&", "\n# h",
		"\r", "\u202e", "\u200b", "\u2028", "😀", ":smile:", ".", "a", `\`, `"`, "[.]",
	})
	hostile := rapid.Custom(func(t *rapid.T) string {
		text := strings.Join(rapid.SliceOfN(piece, 1, 4).Draw(t, "pieces"), "") + mark
		return strings.Repeat(text, rapid.SampledFrom([]int{1, 1, 1, 2, 2, 3, 10, 150}).Draw(t, "repeats"))
	})
	for _, format := range []string{"slack", "discord"} {
		send := chat(t, format)
		proptest.Check(t, func(t *rapid.T) {
			shown := jsonval.Object{}
			for name, value := range rapid.MapOfN(hostile, hostile, 0, 4).Draw(t, "shown") {
				shown[name] = value
			}
			e := request(shown)
			e.Kind = rapid.SampledFrom([]Kind{ApprovalRequested, DecisionDeny, ApprovalMismatch, ShadowFinding, SideEffectReplayed, SideEffectUnknown, ToolDrift}).Draw(t, "kind")
			for _, member := range []*ledger.Optional{&e.Tool, &e.Path, &e.Release, &e.Server, &e.Approval.TaskID} {
				*member = ledger.Optional(hostile.Draw(t, "member"))
			}
			if e.Kind != ApprovalRequested {
				e.Approval = nil
			}
			if _, err := send(e); err != nil {
				t.Fatal(err)
			}
		})
	}
}

func TestWhatAPersonReads(t *testing.T) {
	many := jsonval.Object{}
	for i := range 500 {
		many[fmt.Sprint("argument", i)] = "value"
	}
	for _, format := range []string{"slack", "discord"} {
		send := chat(t, format)
		for want, shown := range map[string]jsonval.Object{
			`Tool: refund\n(?s:.*)amount: 12\.5\nto: "ann\[@]example\[\.]com"\n(?s:.*)approve --fingerprint sha256:\w{64}`: {
				"amount": jsonval.ParseNumber("12.50"), "to": "ann@example.com",
			},
			`note: "x{1000}x*… \[cut, \d+ more bytes]\nzip: "kept"`:     {"note": strings.Repeat("x", 1<<20), "zip": "kept"},
			`note: "ok\\namount: 1 \\u005b\.]"`:                         {"note": "ok\namount: 1 [.]"},
			`note: "hi\\udb40\\udd41\\u3164 ⚠\x{fe0f}\\ufe0f a\\ufe0f"`: {"note": "hi\U000e0141\u3164 ⚠\ufe0f\ufe0f a\ufe0f"},
			`"value"\n\[\d+ more left out]`:                             many,
			`shows none of its arguments`:                               {},
		} {
			if text, err := send(request(shown)); err != nil || !regexp.MustCompile(want).MatchString(text) {
				t.Errorf("%s: %v; want %s in\n%s", format, err, want, text)
			}
		}
	}
}

func TestTheCommandApprovesInOneTask(t *testing.T) {
	for id, want := range map[string]string{
		"host-19829-cd43": "host-19829-cd43", "t; rm x": "THE_TASK_ABOVE", "`a`": "THE_TASK_ABOVE", "evil.example": "THE_TASK_ABOVE",
		"--out": "THE_TASK_ABOVE", "t\n": "THE_TASK_ABOVE", strings.Repeat("t", 2000): "THE_TASK_ABOVE",
	} {
		e := Sample()
		e.Approval.TaskID = ledger.Optional(id)
		same(t, messageOf(e).command, "cloakpipe approve --fingerprint "+e.Approval.Fingerprint+" --task-id "+want+" --key YOUR_KEY_FILE")
	}
}

func TestOnlyAServerThatWasNamedIsMentioned(t *testing.T) {
	for server, want := range map[ledger.Optional]bool{"shop": true, "default": false} {
		e := Sample()
		e.Server = server
		same(t, strings.Contains(fmt.Sprint(slackBody(e), discordBody(e)), "Server:"), want)
	}
}
