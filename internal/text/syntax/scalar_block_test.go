package syntax

import "testing"

func TestABlockAmongCommentsReadsAsASecondParserReadsIt(t *testing.T) {
	for _, start := range []string{"k: ", "- ", "a:\n  k: "} {
		for _, header := range []string{"|", "|-", "|+", ">", ">-", ">+", "|2", ">2", "|2+", ">+2", ">2-"} {
			for _, comment := range []string{"", " # x"} {
				for _, body := range []string{"", "\n", "    text\n", "    text\n\n", "    # text\n"} {
					for _, end := range []string{"", "# y\n", "# y\n# z\n", "# y\n\n", "# y"} {
						text := start + header + comment + "\n" + body + end
						want, isValid := oracle(text)
						document := parse(text)
						if !isValid || len(document.Diagnostics) > 0 || shapeOf(document.Root) != want {
							t.Errorf("%q: want %s, got %v", text, want, document.Diagnostics)
						}
					}
				}
			}
		}
	}
}
