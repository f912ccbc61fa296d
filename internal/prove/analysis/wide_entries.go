package analysis

import (
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

var (
	// launcher matches the start of a command whose next word names a program or a script to run.
	launcher = lazy.Regexp(`^(?:sudo )?(?:/\S*/)?(?:(?:ba|z|da)?sh|python[0-9.]*(?: -m)?|node|ruby|perl|php|npx|uvx|env|sudo|xargs|nohup|exec|eval|` +
		`(?:npm|pnpm|yarn|bundle) exec|(?:uv|pipx|poetry|docker|go|deno) run)$`)
	// sharedDomain matches those under which anyone can get a name: public suffixes, and well-known hosting services.
	sharedDomain = lazy.Regexp(`^(?:com|org|net|io|dev|ai|co|app|de|eu|uk|co\.uk|com\.au|(?:s3\.)?amazonaws\.com|cloudfront\.net|azurewebsites\.net|(?:blob\.core\.)?windows\.net|` +
		`appspot\.com|run\.app|web\.app|herokuapp\.com|git(?:hub|lab)\.io|vercel\.app|netlify\.app|pages\.dev|workers\.dev|fly\.dev|onrender\.com|ngrok\.(?:io|app)|ngrok-free\.app)$`)
)

// checkWideEntries gives entry-too-wide.
func checkWideEntries(in *inspection, a argument) {
	if manifest.StringTypeOf(a.Rule) == "" || a.isConfined {
		return
	}
	for _, key := range []string{"commands", "hosts", "domains", "under"} {
		list := a.Written.Lookup(key)
		for i := 0; list != nil && i < len(list.Items); i++ {
			entry := list.Items[i].Resolve()
			if why, witness := whyTooWide(a.Rule, key, entry.Text); why != "" && a.Check(witness, nil) == nil {
				in.report(entry, shown(diag.Warnf(diag.EntryTooWide, entry.TextSpan(), "%s", why), witness))
			}
		}
	}
}

func whyTooWide(r *rule.Rule, key, entry string) (why, witness string) {
	program, takesMore := strings.CutSuffix(entry, " *")
	domain, isWildcard := strings.CutPrefix(strings.ToLower(entry), "*.")
	switch {
	case key == "commands" && takesMore && launcher().MatchString(program):
		return diag.Quote(program) + " runs whatever the next word names", program + " evil"
	case key == "hosts" && isWildcard && sharedDomain().MatchString(domain):
		return "anyone can get a name under " + diag.Quote(domain), "https://evil." + domain + "/"
	case key == "domains" && isWildcard && sharedDomain().MatchString(domain):
		return "anyone can get a name under " + diag.Quote(domain), "a@evil." + domain
	case key == "under" && entry == "/" && len(rule.Get[manifest.Path](r).Under) > 1:
		return "the root folder holds all the others, and every other file", "/etc/passwd"
	}
	return "", ""
}
