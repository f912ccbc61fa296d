package change

import (
	"fmt"
	"testing"
)

func TestOrdinaryEditsOfStringTypesAreDecided(t *testing.T) {
	const (
		secrets = ", except: ['.env*', .git, '*.pem', '*.key', node_modules, config/secrets, '**/private/**']"
		names   = ", except: ['.env*', .git, '*.pem']"
		hosts   = "hosts: [go.dev, pkg.go.dev, '*.github.com', '*.githubusercontent.com', docs.python.org, developer.mozilla.org"
	)
	for _, c := range []struct {
		before, after string
		want          Direction
	}{
		{"under: [/srv/app]" + secrets, "under: [/srv/app, /tmp]" + secrets, Wider},
		{"under: [/srv/app]" + secrets + ", max_len: 200", "under: [/srv/app]" + names + ", max_len: 4096", Wider},
		{"under: [/srv/app]", "under: [/srv/app/, /srv//app/./docs]", Same},
		{"under: ['C:/work']" + secrets, `under: ['c:\WORK']` + names, Wider},
		{"under: [.]" + secrets, "under: [.]" + names, Wider},
		{"under: [/srv/app]", "pattern: '(?s)/.*'", Wider},
		{"under: ['{task.w}/src']" + names, "under: ['{task.w}']" + names, Wider},
		{"under: ['{task.w}']" + secrets, "under: ['{task.w}']" + names, Wider},
		{"under: ['{task.w}']" + names, "under: ['{task.w}', /tmp]" + names, Wider},
		{"under: ['{task.w}']" + names, "under: ['{task.w}', '{task.v}']" + names, Wider},
		{"under: ['{task.w}'], except: ['.env*']", "under: ['{task.w}'], except: [.env]", Wider},
		{"under: ['{task.w}'], except: [.git]", "under: ['{task.w}'], except: [.git/config]", Wider},
		{"under: ['{task.w}'], except: [a, b/c]", "under: ['{task.w}/', '{task.w}/.'], except: [B/c, A, a/x]", Same},
		{"under: ['{task.w}'], max_len: 100", "under: ['{task.w}'], max_len: 200", Wider},
		{"under: ['{task.w}'], pattern: '.*[.]md'", "under: ['{task.w}']", Wider},
		{"under: ['{task.w}']", "type: string", Wider},
		{"under: [/srv]", "under: [/srv, '{task.w}']", Wider},
		{"under: [/srv]", "under: ['{task.w}']", Mixed},
		{"under: ['{task.v}']", "under: ['{task.w}']", Mixed},
		// config/secrets starts at the folder, so it moves with it.
		{"under: ['{task.w}/src']" + secrets, "under: ['{task.w}']" + secrets, Wider},
		{"under: ['{task.w}']" + secrets, "under: ['{task.w}', /tmp]" + secrets, Mixed},
		{"any_of: [{ under: ['{task.w}/a'] }, { type: integer }]", "any_of: [{ under: ['{task.w}'] }, { type: integer }]", Wider},
		{hosts + "]", hosts + ", example.com]", Wider},
		{hosts + "], under: [/a]", "hosts: ['*']", Wider},
		{"hosts: ['*']", "hosts: ['*', go.dev, 'a.example:443']", Same},
		{"hosts: [go.dev]", "hosts: [go.dev], schemes: [http]", Mixed},
		{"domains: [a.example]", "type: email", Wider},
		{"commands: [git status, git diff]", "commands: ['git *']", Wider},
		{"commands: [git diff --stat]", "commands: ['git diff *']", Mixed},
	} {
		reverse := map[Direction]Direction{Wider: Narrower, Same: Same, Mixed: Mixed}[c.want]
		for _, e := range []edit{{inRule, c.before, c.after, c.want}, {inRule, c.after, c.before, reverse}} {
			// Each change that is not unknown has a witness, which the gate's code has decided.
			if changes := e.compare(t); Verdict(changes) != e.want || isUndecided(changes) {
				t.Errorf("%s to %s: want %s, got %+v", e.before, e.after, e.want, changes)
			}
		}
	}
}

func TestStringTypesInResources(t *testing.T) {
	inResource := fmt.Sprintf(inTop, "resources: [{ %s }]")
	for _, e := range []edit{
		{inResource, "hosts: [a.example], under: [/a/b]", "hosts: ['*.example'], under: [/a]", Wider},
		{inResource, "under: ['{task.w}']", "under: ['{task.w}'], except: [a]", Narrower},
	} {
		if changes := e.compare(t); Verdict(changes) != e.want || has(changes, Unknown) {
			t.Errorf("%s to %s: want %s, got %+v", e.before, e.after, e.want, changes)
		}
	}
}
