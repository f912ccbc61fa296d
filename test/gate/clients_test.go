// Package gate tests the built gate between real clients and real servers.
package gate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
)

const everythingServer = "github.com/modelcontextprotocol/go-sdk/conformance/everything-server"

var versions = []string{"2024-11-05", "2025-03-26", "2025-11-25", "2026-07-28"}

// place is a folder with the notes example and a manifest for the everything-server, and a home for the gate.
type place struct {
	*testing.T
	binary, dir string
}

func newPlace(t *testing.T, binary string) place {
	p := place{T: t, binary: binary, dir: programs.CopyExample(t, "notes-agent")}
	// The server of a killed gate may still be starting, and make its file while the folder is being removed.
	t.Cleanup(func() {
		for range 10 {
			if os.RemoveAll(p.dir) == nil {
				return
			}
		}
	})
	manifest, err := os.ReadFile("testdata/everything.yaml")
	p.must(err)
	p.write("everything.yaml", string(manifest))
	return p
}

func (p place) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p place) write(name, text string) {
	p.must(os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o600))
}

func (p place) program(name string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	p.Cleanup(cancel)
	command := exec.CommandContext(ctx, name, args...)
	command.Dir, command.Stderr = p.dir, p.Output()
	command.Env = append(os.Environ(), "CLOAKPIPE_HOME="+filepath.Join(p.dir, "home"), "CLOAKPIPE_TASK_CONTEXT=task-context.json")
	return command
}

func (p place) run(args ...string) string {
	p.Helper()
	output, err := p.program(p.binary, args...).Output()
	p.must(err)
	return string(output)
}

func (p place) eventually(what string, holds func() bool) {
	p.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.Fatal("it never happened that " + what)
		}
	}
}

type client struct {
	place
	*mcp.ClientSession
	progress chan float64
}

func (p place) connect(version string, transport mcp.Transport) client {
	progress := make(chan float64, 100)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { progress <- r.Params.Progress },
		CreateMessageHandler: func(context.Context, *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) { //nolint:staticcheck // older servers still sample
			return &mcp.CreateMessageResult{Role: "assistant", Model: "m", Content: &mcp.TextContent{Text: "sampled"}}, nil //nolint:staticcheck // as above
		},
	}).Connect(p.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	p.must(err)
	p.Cleanup(func() { session.Close() })
	return client{place: p, ClientSession: session, progress: progress}
}

func (p place) gate(args ...string) mcp.Transport {
	return &mcp.CommandTransport{Command: p.program(p.binary, append([]string{"gate"}, args...)...)}
}

// expect looks for want in the result's JSON, or in the refusal's.
func (c client) expect(tool, arguments, want string) string {
	c.Helper()
	result, err := c.CallTool(c.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	got, _ := json.Marshal(result)
	if refusal, is := errors.AsType[*jsonrpc.Error](err); is {
		got, err = json.Marshal(refusal)
	}
	if err != nil || !strings.Contains(string(got), want) {
		c.Errorf("%s %s: %s %v lacks %s", tool, arguments, got, err, want)
	}
	return string(got)
}

func (c client) expectTools(want int) {
	c.Helper()
	listed, err := c.ListTools(c.Context(), nil)
	c.must(err)
	if len(listed.Tools) != want {
		c.Errorf("%d tools are listed", len(listed.Tools))
	}
}

func (c client) useEverything(version string) {
	c.expectTools(4)
	c.expect("test_simple_text", `{}`, "simple text")
	if version < "2026" {
		c.expect("test_image_content", `{}`, `-32001`)
		c.expect("test_sampling", `{"prompt":"p"}`, "sampled")
	} else {
		c.expect("test_image_content", `{}`, `-31001`)
		c.expect("test_input_required_result_sampling", `{}`, "sampled")
		c.expect("test_input_required_result_sampling", `{}`, `"replayed":true`)
	}
	c.useResourcesAndPrompts()

	ctx, cancel := context.WithTimeout(c.Context(), time.Minute)
	go func() {
		<-c.progress
		cancel()
	}()
	_, err := c.CallTool(ctx, &mcp.CallToolParams{Name: "test_tool_with_progress", Meta: mcp.Meta{"progressToken": "p"}})
	// On a slow machine the answer may beat the cancellation.
	if err != nil && !errors.Is(err, context.Canceled) || !errors.Is(waitFor(ctx), context.Canceled) {
		c.Errorf("no progress came: %v", err)
	}
	c.eventually("it is settled", func() bool { return !strings.Contains(c.run("operations", "list"), "in_flight") })
	c.expect("test_simple_text", `{}`, "simple text")
	c.run("ledger", "verify")
}

func (c client) useResourcesAndPrompts() {
	resources, err := c.ListResources(c.Context(), nil)
	c.must(err)
	prompts, err := c.ListPrompts(c.Context(), nil)
	c.must(err)
	if len(resources.Resources) != 1 || len(prompts.Prompts) != 1 {
		c.Fatalf("%d resources and %d prompts are listed", len(resources.Resources), len(prompts.Prompts))
	}
	_, err = c.ReadResource(c.Context(), &mcp.ReadResourceParams{URI: resources.Resources[0].URI})
	c.must(err)
	_, err = c.GetPrompt(c.Context(), &mcp.GetPromptParams{Name: prompts.Prompts[0].Name})
	c.must(err)
	_, err = c.ReadResource(c.Context(), &mcp.ReadResourceParams{URI: "test://static-binary"})
	if !strings.Contains(fmt.Sprint(err), "undeclared_resource") {
		c.Errorf("another resource: %v", err)
	}
}

func waitFor(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestTheGoClient(t *testing.T) {
	binary, everything := programs.Build(t, "./cmd/cloakpipe"), programs.Build(t, everythingServer)
	for _, version := range versions {
		t.Run("everything "+version, func(t *testing.T) {
			p := newPlace(t, binary)
			c := p.connect(version, p.gate("--manifest", "everything.yaml", "--", everything))
			if got := c.InitializeResult().ProtocolVersion; got != version {
				t.Errorf("they agreed on %s", got)
			}
			c.useEverything(version)
		})
		for _, pairing := range []string{"http to stdio", "stdio to http", "http to http"} {
			if version < "2025-03" {
				break // it has no Streamable HTTP
			}
			t.Run(pairing+" "+version, func(t *testing.T) {
				p := newPlace(t, binary)
				args := []string{"--manifest", "everything.yaml", "--upstream", everything}
				if strings.HasSuffix(pairing, "http") {
					args[2], args[3] = "--upstream-url", p.serveEverything(everything, version)
				}
				p.run(append([]string{"tools", "pin"}, args[2:]...)...)
				transport := p.gate(args...)
				if strings.HasPrefix(pairing, "http") {
					transport = &mcp.StreamableClientTransport{Endpoint: p.listen(args...).url}
				}
				p.connect(version, transport).useEverything(version)
			})
		}
		t.Run("filesystem "+version, func(t *testing.T) {
			p := newPlace(t, binary)
			p.run("release", "keygen", "--out", "owner.key")
			c := p.connect(version, p.gate("--manifest", "cloakpipe.manifest.yaml", "--approver-key", "owner.key", "--", filesystemServer(t), "notes"))
			c.expectTools(2)
			c.expect("read_text_file", `{"path":"today.md"}`, "Buy milk")
			c.expect("read_text_file", `{"path":"../owner.key"}`, "argument_invalid")
			for _, text := range []string{"Buy tea", "Buy jam", "Buy tea"} {
				write := `{"path":"today.md","content":"` + text + `."}`
				_, fingerprint, _ := strings.Cut(c.expect("write_file", write, "approval_required"), `"fingerprint":"`)
				p.run("approve", "--fingerprint", fingerprint[:20], "--key", "owner.key")
				c.expect("write_file", write, "Successfully")
				c.expect("read_text_file", `{"path":"today.md"}`, text)
			}
		})
	}
}

func filesystemServer(t *testing.T) string {
	return filepath.Join(programs.Packages(t, "test"), "node_modules", ".bin", "mcp-server-filesystem")
}

func TestTheTypeScriptClient(t *testing.T) {
	p := newPlace(t, programs.Build(t, "./cmd/cloakpipe"))
	script, _ := filepath.Abs("testdata/client.mjs")
	p.write("plain.yaml", "{ release: plain, version: '1', tools: { write_file: { effect: write, args: { path: { type: string }, content: { type: string } } } } }")
	p.must(p.program(programs.Find(t, "node"), script, p.binary, programs.Build(t, everythingServer), filesystemServer(t)).Run())
	if entries := p.run("ledger", "entries"); !strings.Contains(entries, `"outcome":"unknown"`) {
		t.Errorf("the cancellation is not recorded:\n%s", entries)
	}
}

func TestTheTypeScriptClientIsHeldUntilAPersonDecides(t *testing.T) {
	p := newPlace(t, programs.Build(t, "./cmd/cloakpipe"))
	script, _ := filepath.Abs("testdata/held.mjs")
	p.must(p.program(programs.Find(t, "node"), script, p.binary, filesystemServer(t)).Run())
	if log := p.run("ledger", "log", "--tool", "write_file"); strings.Count(log, "forwarded") != 1 {
		t.Errorf("one write should have been forwarded:\n%s", log)
	}
}
