package condition

import "strings"

// Role is a token's part in a condition.
type Role uint8

// The roles.
const (
	AsPath Role = iota
	AsOperator
	AsLiteral
	AsJoin
	AsBracket
)

// Roles gives each token its role, also in a condition that does not parse. The End's is the one that must come next.
func Roles(tokens []Token) []Role {
	roles, next := make([]Role, len(tokens)), AsPath
	for i, token := range tokens {
		meant := otherSpellings[strings.ToLower(token.Text)]
		switch {
		case token.Kind == End:
			roles[i] = next
		case token.Text == "(":
			roles[i], next = AsBracket, AsPath
		case token.Text == ")":
			roles[i], next = AsBracket, AsJoin
		case token.Text == "&&" || token.Text == "||" || next == AsJoin && (meant == "&&" || meant == "||"):
			roles[i], next = AsJoin, AsPath
		case token.Kind == Word && next == AsPath:
			roles[i], next = AsPath, AsOperator
		case token.Kind == Sign:
			roles[i], next = AsOperator, AsLiteral
		default:
			roles[i], next = AsLiteral, AsJoin
		}
	}
	return roles
}

// IsNumber reports whether a condition can have text as a number.
func IsNumber(text string) bool { return numberForm().MatchString(text) }
