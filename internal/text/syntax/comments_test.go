package syntax

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/yamlgen"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// describe spells a comment's placement and entry: the key, or `-` and the item's first line.
func describe(comment Comment) string {
	entry := "document"
	if comment.Entry.Key != nil {
		entry = comment.Entry.Key.Text
	} else if comment.Entry.Value != nil {
		entry = "-" + restOfLine(comment.Entry.Value.Written(), 0).In(comment.Entry.Value.Written())
	}
	return [...]string{Above: "above ", EndOfLine: "after ", Inside: "inside "}[comment.Placement] + entry
}

// Each comment in these texts says where it belongs.
func TestACommentBelongsToItsEntry(t *testing.T) {
	for text, count := range map[string]int{
		"# inside document\n": 1,
		"# above a\n--- # after document\n# above a\n\na: 1 # after a  \n# inside document":                                      5,
		"a: # after a\n  # above b\n  b: 1\t# after b\n  # above c\nc:\n# above d\nd: &x # after d\n  e: 1\n":                    6,
		"a:\n  # inside a\n  text\n  more # after a\nb: x#y\n":                                                                   2,
		"a: | # after a\n  # text\n  x # text\n # above b\nb: | # after b\n# above d\nd: >+\n  x\n\n# above c\nc: |\n  # text\n": 5,
		"a: 'é # text' # after a\nb: \"x\n  # text\" # after b\n'# text': 1\n":                                                   2,
		"a: {x: 1, y: [2]} # after a\nb: [ # after b\n  # above -1\n  1, 2, # after -2\n  # inside b\n  ] # after b\n":           6,
		"a: {\n  # above x\n  x: 1, y: , # after y\n  z: # after z\n    2 }\n":                                                   3,
		"a:\n# above -k: 1\n- k: 1\n# above -x\n- # after -x\n  x\n-\n  # above m\n  m: 1 # after m\n- - 1 # after -1\n":         6,
		"# inside document\n{a: 1} # after document\n":                                                                           2,
		"tools:\n  a: 1 # after a\n  broken: [ '# text\n  # above c\n  c: 1 # after c\n":                                         2,
	} {
		for _, newline := range []string{"\n", "\r\n"} {
			text := strings.ReplaceAll(text, "\n", newline)
			comments := parse(text).AttachedComments()
			if len(comments) != count {
				t.Errorf("%q has %d comments, want %d", text, len(comments), count)
			}
			for _, comment := range comments {
				if got := "# " + describe(comment); got != comment.Span.In(text) {
					t.Errorf("%q: %q is taken for %q", text, comment.Span.In(text), got)
				}
			}
		}
	}
}

func TestCommentsOfOtherFormats(t *testing.T) {
	const toml = "a = '# text' # one\n"
	if got := ParseTOML(source.New("a.toml", toml), false).Comments(); len(got) != 1 || got[0].In(toml) != "# one" {
		t.Errorf("TOML has the comments %v", got)
	}
	if got := new(Parser).Parse(source.New("a.json", `{"a": " # text"}`)).AttachedComments(); got != nil {
		t.Errorf("JSON has the comments %v", got)
	}
}

// oracleComments finds each `#` after which more text makes no difference to the second parser.
func oracleComments(text string) (comments []source.Span) {
	want, _ := oracle(text)
	for at := 0; at < len(text); at++ {
		if text[at] != '#' {
			continue
		}
		if got, _ := oracle(text[:at+1] + "x" + text[at+1:]); got == want {
			comments = append(comments, restOfLine(text, at))
			at = nextLine(text, at) - 1
		}
	}
	return comments
}

func TestCommentsAreThoseOfASecondParserAfterAnyEdit(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		_, first := anyDocument(t)
		var parser Parser
		for turn := range 4 {
			text := first
			if turn%3 != 0 {
				text = source.New("", yamlgen.Mistype(t, first)+"\n").Text
			}
			document := parser.Parse(source.New("a.yaml", text))
			if got, fresh := spellComments(document), spellComments(parse(text)); got != fresh {
				t.Fatalf("%q: %s, but afresh %s", text, got, fresh)
			}
			if _, ok := oracle(text); !ok || len(document.Diagnostics) > 0 || text != first && oracleDiffers.MatchString(text) {
				continue
			}
			if got, want := document.Comments(), oracleComments(text); !slices.Equal(got, want) {
				t.Fatalf("%q: the comments are at %v, want %v", text, got, want)
			}
		}
	})
}

func spellComments(document *Document) (text string) {
	for _, comment := range document.AttachedComments() {
		text += fmt.Sprint(comment.Span, describe(comment))
	}
	return text
}

var generatedComment = regexp.MustCompile(`# (title|it's|a: "b)`)

// The second parser drops some comments, and hands others to a collection. This compares those that it gives to a key or a scalar.
func TestCommentsAttachAsInASecondParser(t *testing.T) {
	compared := 0
	proptest.Check(t, func(t *rapid.T) {
		_, text := anyDocument(t)
		count := 0
		text = generatedComment.ReplaceAllStringFunc(text, func(string) string {
			count++
			return fmt.Sprint("# number ", count)
		})
		document := parse(text)
		var second yaml.Node
		if err := yaml.Unmarshal([]byte(text), &second); err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		twins := map[*Node]*yaml.Node{}
		matchNodes(document.Root, second.Content[0], twins)
		for _, comment := range document.AttachedComments() {
			written := comment.Span.In(text)
			startsLine := strings.TrimSpace(lineAt(text, comment.Span.Start).In(text)) == written
			for ours, theirs := range twins {
				// The second parser moves a comment down past a dash or an anchor, so only adjacent nodes count.
				isAbove := startsLine && ours.Span().Start < nextLine(text, skipComments(text, comment.Span.Start)) &&
					slices.Contains(strings.Split(theirs.HeadComment, "\n"), written)
				isAfter := theirs.LineComment == written && ours.Span().Start < comment.Span.Start
				if theirs.Kind != yaml.ScalarNode || !isAbove && !isAfter {
					continue
				}
				compared++
				if isAbove != (comment.Placement == Above) || ours != comment.Entry.Key && ours != comment.Entry.Value {
					t.Fatalf("%q: %q is %s, want it at %q", text, written, describe(comment), theirs.Value)
				}
			}
		}
	})
	if compared < 100 {
		t.Errorf("only %d comments were compared", compared)
	}
}

func matchNodes(ours *Node, theirs *yaml.Node, twins map[*Node]*yaml.Node) {
	twins[ours] = theirs
	for i, item := range ours.Items {
		matchNodes(item, theirs.Content[i], twins)
	}
	for i, pair := range ours.Pairs {
		matchNodes(pair.Key, theirs.Content[2*i], twins)
		matchNodes(pair.Value, theirs.Content[2*i+1], twins)
	}
}
