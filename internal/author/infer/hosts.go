package infer

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/typed"
)

// This file drafts the rules for URLs and email addresses.

// Nobody reviews a longer list.
const maxListed = 100

// originOf gives "" for what no rule of type url allows.
func originOf(text string) (scheme, host string) {
	scheme, rest, isURL := strings.Cut(text, "://")
	if !isURL {
		return "", ""
	}
	host = strings.ToLower(rest[:strings.IndexAny(rest+"/", "/?#")])
	parsedScheme, schemeErr := typed.ParseScheme(scheme)
	parsedHost, hostErr := typed.ParseHost(host)
	if schemeErr != nil || hostErr != nil || (typed.URL{Schemes: []typed.Scheme{parsedScheme}, Hosts: []typed.Host{parsedHost}}).Check(text) != "" {
		return "", ""
	}
	return parsedScheme.String(), host
}

// domainOf gives "" for what no rule of type email allows.
func domainOf(text string) string {
	_, domain, _ := strings.Cut(text, "@")
	if !strings.Contains(domain, ".") || (typed.Email{}).Check(text) != "" {
		return ""
	}
	if _, err := typed.ParseDomain(domain); err != nil {
		return ""
	}
	return strings.ToLower(domain)
}

// listable gives the hosts, domains or commands that a rule should list.
func (p place) listable(all samples, nameOf func(*sample) string, verb string) []class {
	return slices.DeleteFunc(p.usual(all.by(nameOf), all.calls(), func(name string) string { return verb + " " + shown(name) }), func(c class) bool {
		if hasToken(c.name) {
			c.object(p.label + " holds what looks like a secret")
		}
		return hasToken(c.name)
	})
}

// keepComing reports whether new classes turned up all the time, so that a list of them would refuse the next one.
func keepComing(classes []class, total int) bool {
	_, _, agree := split(classes, total)
	return !agree && (len(classes) > 1 || total < enoughCalls)
}

func (p place) url(all samples, isBound bool) *drafted {
	hosts := p.listable(all, func(s *sample) string {
		_, host := originOf(s.text)
		return host
	}, "is at")
	schemes := names(p.listable(all, func(s *sample) string {
		scheme, _ := originOf(s.text)
		return scheme
	}, "has the scheme"))
	if len(hosts) == 0 || len(schemes) == 0 || isBound && keepComing(hosts, all.calls()) {
		return nil
	}
	r, listed := ofType("url"), names(hosts)
	r.explainList(hosts, "to", "host")
	if len(hosts) > maxListed {
		r.evidence, listed = "with too many hosts to list, so any public name passes", []string{"*"}
		anyPublic, _ := typed.ParseHost("*")
		for _, c := range hosts {
			if (typed.URL{Schemes: []typed.Scheme{"https"}, Hosts: []typed.Host{anyPublic}}).Check("https://"+c.name) != "" {
				c.object(p.label + " is at " + shown(c.name) + ", which is no public name")
			}
		}
	}
	r.set("hosts", list(listed))
	if !slices.Equal(schemes, []string{"https"}) {
		r.set("schemes", list(schemes))
	}
	return r
}

// Anyone can have an address at these, so the domain says nothing about the recipient.
var publicMail = strings.Fields("gmail.com googlemail.com outlook.com hotmail.com live.com yahoo.com icloud.com me.com aol.com proton.me protonmail.com gmx.com gmx.de web.de mail.ru yandex.ru qq.com 163.com")

func (p place) email(all samples, isBound bool) *drafted {
	domains := p.listable(all, func(s *sample) string { return domainOf(s.text) }, "is at")
	r := ofType("email")
	isPublic := slices.ContainsFunc(domains, func(c class) bool { return slices.Contains(publicMail, c.name) })
	switch {
	case len(domains) == 0:
		return nil
	case isBound && keepComing(domains, all.calls()):
		return r
	case len(domains) > maxListed:
		r.evidence = "with too many domains to list, so any address passes"
		return r
	case isPublic && !isBound && p.labels(all) != nil:
		return p.plainText(all)
	}
	r.explainList(domains, "at", "domain")
	if isPublic {
		r.evidence += "; anyone can get an address at a public mail service"
	}
	return r.set("domains", list(names(domains)))
}
