package plugin

import (
	"crypto/ed25519"
	"encoding/hex"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/marked"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

var sum = strings.Repeat("ab", 32)

// example has changes made to it, each an old and a new text.
func example(t *testing.T, changes ...string) string {
	text, err := os.ReadFile("../../../examples/license-check/manifest.toml")
	if err != nil {
		t.Fatal(err)
	}
	var all []string
	for _, key := range Format.Root.Key("capabilities").Type.Keys {
		all = append(all, key.Name+" = "+key.Example)
	}
	changed := string(text)
	for pair := range slices.Chunk(changes, 2) {
		changed = strings.Replace(changed, pair[0], strings.Replace(pair[1], "DEFAULTS", "[capabilities]\n"+strings.Join(all, "\n")+"\n", 1), 1)
	}
	return changed
}

const integrity, header = "integrity   = \"local_dev\"\n", "[schemas]"

func TestEachFaultIsOneDiagnosticAndItsFixMendsIt(t *testing.T) {
	for _, c := range []struct {
		code    diag.Code
		changes []string
	}{
		{diag.PluginID, []string{`"com.example.license-check"`, `«"com."»`}},
		{diag.PluginVersion, []string{`"1.2.0"`, `«'v1.2'»`}}, {diag.PluginVersion, []string{`"1.2.0"`, `«"1.2.0-01"»`}},
		{diag.WrongType, []string{`"Example Corp"`, `«2027-01-01»`}}, {diag.InvalidValue, []string{`"Example Corp"`, `«" "»`}},
		{diag.PluginIdentity, []string{"type ", "publisher_identity = «\"did:key:z6\"»\ntype "}},
		{diag.PluginAPIVersion, []string{`input  = "v1"`, `input = «"""v2"""»`}},
		{diag.PluginType, []string{`"check"`, `«"Policy_Adapter"»`}}, {diag.PluginCapabilityNeeded, []string{`"check"`, `«"resolver"»`}},
		{diag.PluginRuntime, []string{`"wasm-wasi"`, `«""»`}},
		{diag.PluginEvents, []string{`"pre-land"`, `«"pre-lnd"», "own"] # cloakpipe: events x,own`, `, "proposal-created"]`, ""}},
		{diag.WrongType, []string{`["pre-land", "proposal-created"]`, `«"pre-land"»`}},
		{diag.PluginTimeout, []string{"5000", "«0x50000»"}}, {diag.WrongType, []string{"5000", "«5000.0»"}},
		{diag.PluginIntegrity, []string{`"local_dev"`, `«"dev"»`}}, {diag.WrongType, []string{`"local_dev"`, `«true»`}},
		{diag.PluginIntegrity, []string{integrity, "integrity.signed.sha256 = «'abc'»\n"}},
		{diag.MissingKey, []string{integrity, "", header, "[«integrity»]\n" + header}},
		{diag.PluginIntegrityPosition, []string{integrity, "", `output = "v1"` + "\n", "output = 'v1'\n  «integrity» = 'local_dev' # c"}},
		{diag.UnknownKey, []string{header, "«publisher_identty» = 'did:key:" + sum + "'\n" + header}},
		{diag.MissingKey, []string{header, "[«capabilities»] # c\n" + header}},
		{diag.MissingKey, []string{header, "«capabilities» . emit_audit = true\n" + header}},
		{diag.MissingKey, []string{header, "«capabilities» = { emit_audit = true }\n" + header}},
		{diag.PluginGlob, []string{header, "DEFAULTS" + header, "[]", `["**/*.go", "«{a»"]`}},
		{diag.PluginCapabilityConflict, []string{header, "DEFAULTS" + header, "read_protected_plaintext = false", "«read_protected_plaintext = true»"}},
		{diag.PluginTranscriptCapability, []string{header, "DEFAULTS" + header, "pre-land", transcriptParse, "read_clear_paths = []", `«read_clear_paths = ["a"]»`}},
		{diag.Syntax, []string{`"Example Corp"`, "«Example Corp» # c"}}, {diag.Syntax, []string{"name        =", "name«:»"}},
		{diag.Syntax, []string{`"1.2.0"`, `«"1.2.0»`}}, {diag.Syntax, []string{`["pre-land", "proposal-created"]`, `«[»"pre-land",`}},
		{diag.Syntax, []string{header, "«[»schemas"}}, {diag.Syntax, []string{`"Example Corp"`, `"A«\d»"`}},
		{diag.DuplicateKey, []string{header, header + "\n[«schemas»]", header, header + "\ninput = 'v1'\noutput = 'v1'"}},
	} {
		for _, newline := range []string{"\n", "\r\n"} {
			text, spans := marked.Strip(strings.ReplaceAll(example(t, c.changes...), "\n", newline))
			found := Compile(source.New("", text)).Report.Diagnostics
			if len(found) != 1 || found[0].Code != c.code || found[0].Span != spans[0] {
				t.Errorf("%q: %v", c.changes, found)
				continue
			}
			for _, fix := range found[0].Fixes {
				if fixed := fix.Apply(text); len(Compile(source.New("", fixed)).Report.Diagnostics) > 0 || strings.Count(fixed, "# c") != strings.Count(text, "# c") {
					t.Errorf("the fix gives\n%s", fixed)
				}
			}
		}
	}
}

func TestSigningKeepsAllElse(t *testing.T) {
	public, private, _ := ed25519.GenerateKey(nil)
	signer := &Signer{PublicHex: hex.EncodeToString(public), Sign: func(message []byte) []byte { return ed25519.Sign(private, message) }}
	trusting, revoking := &Publishers{}, &Publishers{}
	_, _ = trusting.Set(identityPrefix+signer.PublicHex, Trusted)
	_, _ = revoking.Set(identityPrefix+strings.ToUpper(signer.PublicHex), Revoked)
	for _, changes := range [][]string{
		{integrity, "integrity = 'local_dev' # kept\n"}, {integrity, "# kept\n"}, {integrity, "", header, header + "\nintegrity = 'local_dev' # kept"},
		{integrity, "integrity.signed.sha256 = 'x' # kept\n"}, {integrity, "integrity = { signed = { signature = '', sha256 = '' } } # kept\n"},
		{integrity, "integrity = { signed.sha256 = '' } # kept\n"}, {integrity, "", header, "[integrity.signed] # kept\n" + header},
	} {
		text := "\ufeff" + strings.ReplaceAll(example(t, changes...), "\n", "\r\n")
		signed := Compile(source.New("", text)).Sign(sum, signer)
		if signed == nil {
			t.Errorf("%q cannot be signed", changes)
			continue
		}
		saved, unsigned := signed.Report.File.Saved, signed.Sign(sum, nil)
		if !strings.HasPrefix(saved, text[:100]) || !strings.Contains(saved, "# kept") || strings.Count(saved, "\n") != strings.Count(saved, "\r\n") ||
			signed.Sign(sum, signer).Report.File.Saved != saved || unsigned == nil {
			t.Fatalf("%q gives\n%s", changes, saved)
		}
		status := func(m *Manifest, sum string, publishers *Publishers, require bool) Status {
			status, _ := m.Verify(sum, publishers, require)
			return status
		}
		got := []Status{
			status(signed, sum, trusting, true), status(signed, sum, &Publishers{}, false), status(unsigned, sum, trusting, false), status(unsigned, sum, trusting, true),
			status(signed, "0"+sum[1:], trusting, false), status(signed, sum, revoking, false),
			status(Compile(source.New("", strings.Replace(saved, "5000", "5001", 1))), sum, trusting, false),
		}
		if !slices.Equal(got, []Status{PublisherVerified, Development, Development, Refused, Refused, Refused, Refused}) {
			t.Errorf("%q: %v", changes, got)
		}
	}
	if Compile(source.New("", example(t, "5000", "0"))).Sign(sum, nil) != nil {
		t.Error("a manifest with an error was signed")
	}
}

func TestOnlyAWholeTrustFileIsRead(t *testing.T) {
	text, _ := new(Publishers).Set(identityPrefix+sum, Revoked)
	for changed, isGood := range map[string]bool{
		string(text): true, "{}": false, "<<<<<<<": false, strings.Replace(string(text), "v1", "v2", 1): false, strings.Replace(string(text), "revoked", "revokd", 1): false,
	} {
		if _, err := ParsePublishers(changed); (err == nil) != isGood {
			t.Errorf("%s: %v", changed, err)
		}
	}
}

func TestOtherToolsFilesAreNotOurs(t *testing.T) {
	for text, want := range map[string]bool{"runtime = \n[integrity.signed": true, "events = 1\n[a]\nevents = 2\n# runtime = 1\nruntimes = 1": false} {
		if IsOurs(text) != want {
			t.Error(text)
		}
	}
}
