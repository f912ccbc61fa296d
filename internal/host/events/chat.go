package events

import "strings"

type object = map[string]any

const (
	// slackTextLimit is for the text of one section.
	slackTextLimit = 3000
	// discordLimit is for a message's content, of which the facts may take discordFactsLimit.
	discordLimit      = 2000
	discordFactsLimit = 700
	// discordNoPreviews is the flag SUPPRESS_EMBEDS.
	discordNoPreviews = 1 << 2
)

// slackEscapes are the three characters with which Slack writes mentions and links.
var slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// slackBody puts an agent's text only in plain_text objects, which have no formatting. The top-level text is what a notification shows.
func slackBody(e *Event) any {
	m := messageOf(e)
	var blocks []object
	add := func(block string, text object) { blocks = append(blocks, object{"type": block, "text": text}) }
	plain := func(text string) object { return object{"type": "plain_text", "text": text, "emoji": false} }
	formatted := func(text string) object { return object{"type": "mrkdwn", "text": text, "verbatim": true} }
	add("header", plain(m.title))
	add("section", plain(m.summary))
	if m.facts != nil {
		add("section", plain(layOut(m.facts, slackTextLimit, slackEscapes.Replace)))
	}
	if m.arguments != nil {
		add("section", formatted("*"+argumentsHeading+"*"))
		add("section", plain(layOut(m.arguments, slackTextLimit, slackEscapes.Replace)))
	}
	if m.advice != "" {
		add("section", formatted(m.advice+"\n`"+m.command+"`"))
	}
	return object{"text": m.title, "blocks": blocks, "unfurl_links": false, "unfurl_media": false}
}

// discordBody puts an agent's text only in code blocks, with no backtick that could end one.
func discordBody(e *Event) any {
	const opening, closing = "\n```\n", "\n```"
	codeBlock := func(fields []field, limit int) string {
		return opening + layOut(fields, limit-len(opening+closing), strings.NewReplacer("`", `\u0060`).Replace) + closing
	}
	m := messageOf(e)
	content, advice := "**"+m.title+"**\n"+m.summary, ""
	if m.advice != "" {
		advice = "\n" + m.advice + "\n`" + m.command + "`"
	}
	if m.facts != nil {
		content += codeBlock(m.facts, discordFactsLimit)
	}
	if m.arguments != nil {
		content += "\n**" + argumentsHeading + "**"
		content += codeBlock(m.arguments, discordLimit-utf16Length(content+advice))
	}
	return object{"content": content + advice, "allowed_mentions": object{"parse": []string{}}, "flags": discordNoPreviews}
}
