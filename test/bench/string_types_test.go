package bench

import (
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/toolgen"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// BenchmarkStringTypes times each type beside the pattern that it replaces, and on 1 MB beside 100 KB.
func BenchmarkStringTypes(b *testing.B) {
	const except = ", except: ['.env*', .git, '*.pem', config/secrets]"
	task := jsonval.Object{"workspace": "/srv/app"}
	for _, c := range []struct{ name, typed, pattern, start, repeated, end string }{
		{"path", "under: [/srv/app]" + except, `/srv/app/[\w./-]+`, "/srv/app", "/internal", "/main.go"},
		{"task-path", "under: ['{task.workspace}']" + except, `/srv/app/[\w./-]+`, "/srv/app", "/internal", "/main.go"},
		{"url", "hosts: [go.dev, '*.github.com'], under: [/repos]", `https://(go\.dev|[a-z]+\.github\.com)/repos/.*`, "https://api.github.com/repos", "/golang", "?page=2"},
		{"email", "domains: [example.com]", `[a-z.]+@example\.com`, "dana", ".smith", "@example.com"},
		{"command", "commands: [git status, 'git diff *']", `git (status|diff( [\w./]+)*)`, "git diff", " src/main.go", ""},
	} {
		b.Run(c.name, func(b *testing.B) {
			rules := toolgen.Manifest("", toolgen.Args("{ "+c.typed+" }", "{ pattern: '"+c.pattern+"' }")).Tool("t").Args
			// cost is in nanoseconds for one check, in the round that other work disturbed least.
			cost := func(argument string, size, checks int) float64 {
				var value jsonval.Value = c.start + strings.Repeat(c.repeated, size/len(c.repeated)) + c.end
				r := rules.Member(argument)
				return timed(30, func(int) {
					for range checks {
						if violation := r.Check(value, task); violation != nil {
							b.Fatal(violation.Why)
						}
					}
				}).percentile(0) * 1e6 / float64(checks)
			}
			typed := cost("a", 20, 2000)
			report(b, map[string]float64{"ns": typed, "x-pattern": typed / cost("b", 20, 2000), "1MB/100KB": cost("a", 1e6, 1) / cost("a", 1e5, 10)})
		})
	}
}
