package ide

import (
	"slices"
	"strings"
	"testing"
)

const unionArgs = `args:
  u:
    any_of:
      - { type: boolean }
      - properties: { size: { type: integer }, kind: { const: a } }
      - properties: { size: { type: string }, kind: { const: b } }
  m: { additional_properties: { properties: { color: { type: string } } } }
`

// cursorAfter puts the cursor after the first place where a text stands.
func cursorAfter(text, before string) string { return strings.Replace(text, before, before+"‸", 1) }

func TestHoverOnUnionsAndMaps(t *testing.T) {
	for want, text := range map[string]string{
		"`u` is one of 3 kinds of value. It may be left out.\n\n- It may be `true` or `false`.": cursorAfter(unionArgs, "  u"),
		"For example, `true` passes.":                       cursorAfter(unionArgs, "any_"),
		"It takes members of any name, and each is an obj":  cursorAfter(unionArgs, "  m"),
		"For example, `{\"name\":{}}` passes.":              cursorAfter(unionArgs, "additional_"),
		"- It may be an integer.\n- It may be a string.":    unionArgs + "approval: { when: u.si‸ze > 1 }",
		"`color` is a string":                               unionArgs + "approval: { when: m.any.co‸lor == 'a' }",
		"whenever `m.any` is missing":                       unionArgs + "approval: { ‸when: m.any == 1 }",
		"anywhere in it is **refused**. For example, `b` p": "args: { a: { not_pattern: ‸a } }",
		"A refusal tells the model: `Be brief.`":            "args: { ‸a: { max_len: 5, hint: Be brief. } }",
	} {
		eachLineEnd(t, want, yaml(tool(text)), func(t *testing.T, f *fixture) {
			if got, _ := f.document.Hover(f.offset); !strings.Contains(got, want) {
				t.Error(got)
			}
		})
	}
}

func TestCompletionInUnionsAndMaps(t *testing.T) {
	for text, want := range map[string]string{
		unionArgs + "approval: { when: u.‸ }":                       "size kind",
		unionArgs + "approval: { when: u.kind == ‸ }":               "a b",
		unionArgs + "approval: { when: m.any.‸ }":                   "color",
		"args: { a: { any_of: [], ‸ } }":                            "required nullable hint",
		"args: { a: { additional_properties: ‸ } }":                 "true false string… integer… number… boolean… enum… pattern… one_of_context… path… url… email… command… array… object…",
		"args: { a: { any_of: [{ type: boolean, const: 1, ‸ }] } }": "enum one_of_context one_of_result nullable hint",
	} {
		eachLineEnd(t, want, yaml(tool(text)), func(t *testing.T, f *fixture) {
			if got := strings.Join(labels(f.document.Complete(f.offset)), " "); got != want {
				t.Error(got)
			}
		})
	}
}

func TestRenameReachesEachAlternativeAndEachKeyOfAMap(t *testing.T) {
	text := tool(unionArgs + "approval: { when: u.size > 1 && m.a.color == 'x' && m.b.color == 'x' }")
	const policy = all + `resource.args.u.size == resource.args.m.c.color };`
	for _, name := range []string{"size", "color"} {
		eachLineEnd(t, name, yaml(cursorAfter(text, name)).with(policyName, policy), func(t *testing.T, f *fixture) {
			files, err := Rename(f.document, f.offset, "other")
			if err != nil || len(files) != 2 {
				t.Fatal(files, err)
			}
			for _, file := range files {
				if got := apply(file.File.Text, file.Edits...); got != strings.ReplaceAll(file.File.Text, name, "other") {
					t.Error(got)
				}
			}
		})
	}
}

func TestOutlineOfUnionsAndMaps(t *testing.T) {
	var got []string
	for _, argument := range load(yaml(tool(unionArgs+"‸")), "\n").document.Symbols()[0].Children[0].Children {
		got = append(got, argument.Detail)
		for _, member := range argument.Children {
			got = append(got, member.Name)
		}
	}
	if !slices.Equal(got, []string{"boolean or object, optional", "size", "kind", "size", "kind", "map, optional", "color"}) {
		t.Error(got)
	}
}
