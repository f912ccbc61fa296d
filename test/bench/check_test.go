package bench

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/sample"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

func running(b *testing.B, binary string, args ...string) float64 {
	return timed(5, func(int) { must(b, exec.Command(binary, args...).Run()) }).percentile(50)
}

func release(b *testing.B, folder, extension, text string, tools int) string {
	write(b, filepath.Join(folder, "policy.cedar"), sample.Policy(tools))
	if extension == "json" {
		text = string(jsonval.Canonical(syntax.Sample(text).Value()))
	}
	return write(b, filepath.Join(folder, "cloakpipe.manifest."+extension), text)
}

// BenchmarkCheck gives the time for a large input, and its ratio to that for a tenth of it. Linear growth is 10.
func BenchmarkCheck(b *testing.B) {
	binary := programs.Build(b, "./cmd/cloakpipe")
	for _, c := range []struct {
		name, extension string
		files, tools    int
	}{{"tools", "yaml", 1, 1000}, {"json", "json", 1, 1000}, {"anchors", "yaml", 1, 1000}, {"files", "yaml", 100, 10}} {
		b.Run(c.name, func(b *testing.B) {
			at := func(files, tools int) float64 {
				folder := b.TempDir()
				for i := range files {
					release(b, filepath.Join(folder, strconv.Itoa(i)), c.extension, sample.Manifest(tools, i, c.name == "anchors"), tools)
				}
				return running(b, binary, "check", "--strict", folder)
			}
			files, tools := c.files, 10*c.tools
			if c.files > 1 {
				files, tools = 10*c.files, c.tools
			}
			large := at(files, tools)
			report(b, map[string]float64{"ms": large, "growth": large / at(c.files, c.tools)})
		})
	}
}

// BenchmarkPolicies is BenchmarkCheck for a file of policies that all draw a warning, or that all have to be compared with each other.
func BenchmarkPolicies(b *testing.B) {
	binary := programs.Build(b, "./cmd/cloakpipe")
	for name, policies := range map[string]string{
		"warnings":  "permit (principal, action, resource) when { context.args.cents == N };\n",
		"approvals": "@approval permit (principal, action, resource) when { resource.args.cents == N };\npermit (principal, action, resource) when { resource.args.cents == -N };\n",
	} {
		b.Run(name, func(b *testing.B) {
			at := func(count int) float64 {
				folder := b.TempDir()
				manifest := release(b, folder, "yaml", sample.Manifest(1, 0, false), 1)
				var text strings.Builder
				for n := range count {
					text.WriteString(strings.ReplaceAll(policies, "N", strconv.Itoa(n+1)))
				}
				write(b, filepath.Join(folder, "policy.cedar"), text.String())
				return running(b, binary, "check", manifest)
			}
			large := at(20000)
			report(b, map[string]float64{"ms": large, "growth": large / at(2000)})
		})
	}
}

// BenchmarkFailingSearch has policies for all tools that are too intricate for the search for a witness. Its time must not grow with the tools for ever.
func BenchmarkFailingSearch(b *testing.B) {
	binary := programs.Build(b, "./cmd/cloakpipe")
	at := func(tools int) float64 {
		folder := b.TempDir()
		var manifest, policies strings.Builder
		manifest.WriteString("release: r\nversion: 1.0.0\npolicy: policy.cedar\ntools:\n")
		for n := range tools {
			fmt.Fprintf(&manifest, "  t%d:\n    args:\n      cents: { type: integer, required: true }\n", n)
			manifest.WriteString("      mode: { type: string, required: true }\n      team: { type: string, required: true }\n")
		}
		policies.WriteString("permit (principal, action, resource) when { resource.args.mode == \"read\" && resource.args.cents < 10 };\n")
		for n := range 50 {
			fmt.Fprintf(&policies, "forbid (principal, action, resource) when { resource.args.cents > %d && resource.args.team == \"%d\" };\n", 100+10*n, n)
		}
		policies.WriteString("forbid (principal, action, resource) when { resource.args.mode == \"force\" };\n")
		write(b, filepath.Join(folder, "policy.cedar"), policies.String())
		return running(b, binary, "check", write(b, filepath.Join(folder, "cloakpipe.manifest.yaml"), manifest.String()))
	}
	large := at(1000)
	report(b, map[string]float64{"ms": large, "growth": large / at(100)})
}

// BenchmarkDiff compares two manifests of 200 tools, of which every one has changed.
func BenchmarkDiff(b *testing.B) {
	binary := programs.Build(b, "./cmd/cloakpipe")
	old := release(b, b.TempDir(), "yaml", sample.Manifest(200, 0, false), 200)
	current := release(b, b.TempDir(), "yaml", strings.ReplaceAll(sample.Manifest(200, 50, false), "{6}", "{5,6}"), 200)
	diff := running(b, binary, "diff", old, current)
	report(b, map[string]float64{"ms": diff, "diff/check": diff / running(b, binary, "check", current)})
}
