package ide

import "slices"

// cedarCall is a method, or else a function.
type cedarCall struct {
	name string
	// on is 0 for a function, and takes is 0 for a method with no parameter.
	on, takes, gives cedarTypes
	// parameter is a snippet.
	parameter, detail string
}

const (
	someDecimal  = `decimal("${1:1.0}")`
	someDuration = `duration("${1:1h}")`
)

// cedarCalls leaves out the methods for tags, which no entity here has.
var cedarCalls = []cedarCall{
	{"contains", cedarSet, anyJSON, cedarBool, "$0", "has this item"},
	{"containsAll", cedarSet, cedarSet, cedarBool, "[$0]", "has all of these items"},
	{"containsAny", cedarSet, cedarSet, cedarBool, "[$0]", "has one of these items"},
	{"isEmpty", cedarSet, 0, cedarBool, "", "has no items"},
	{"lessThan", cedarDecimal, cedarDecimal, cedarBool, someDecimal, "is below"},
	{"lessThanOrEqual", cedarDecimal, cedarDecimal, cedarBool, someDecimal, "is at most"},
	{"greaterThan", cedarDecimal, cedarDecimal, cedarBool, someDecimal, "is above"},
	{"greaterThanOrEqual", cedarDecimal, cedarDecimal, cedarBool, someDecimal, "is at least"},
	{"isIpv4", cedarAddress, 0, cedarBool, "", ""},
	{"isIpv6", cedarAddress, 0, cedarBool, "", ""},
	{"isLoopback", cedarAddress, 0, cedarBool, "", ""},
	{"isMulticast", cedarAddress, 0, cedarBool, "", ""},
	{"isInRange", cedarAddress, cedarAddress, cedarBool, `ip("${1:10.0.0.0/8}")`, ""},
	{"offset", cedarDatetime, cedarDuration, cedarDatetime, someDuration, "that much later"},
	{"durationSince", cedarDatetime, cedarDatetime, cedarDuration, "$0", ""},
	{"toDate", cedarDatetime, 0, cedarDatetime, "", "the start of its day"},
	{"toTime", cedarDatetime, 0, cedarDuration, "", "since the start of its day"},
	{"toDays", cedarDuration, 0, cedarLong, "", ""},
	{"toHours", cedarDuration, 0, cedarLong, "", ""},
	{"toMinutes", cedarDuration, 0, cedarLong, "", ""},
	{"toSeconds", cedarDuration, 0, cedarLong, "", ""},
	{"toMilliseconds", cedarDuration, 0, cedarLong, "", ""},

	{"decimal", 0, cedarString, cedarDecimal, `"${1:1.0}"`, "a number with a fraction"},
	{"ip", 0, cedarString, cedarAddress, `"${1:10.0.0.0/8}"`, "an IP address or range"},
	{"datetime", 0, cedarString, cedarDatetime, `"${1:2027-01-01}"`, "a point in time"},
	{"duration", 0, cedarString, cedarDuration, `"${1:1h}"`, "a length of time"},
}

func callNamed(name string) cedarCall {
	if i := slices.IndexFunc(cedarCalls, func(call cedarCall) bool { return call.name == name }); i >= 0 {
		return cedarCalls[i]
	}
	return cedarCall{takes: anyCedar, gives: anyCedar}
}

const ordered = cedarLong | cedarDatetime | cedarDuration

// cedarRelations compare two values. Their result cannot be compared again without parentheses.
var cedarRelations = []struct {
	text   string
	on     cedarTypes
	detail string
}{
	{"has", cedarRecord, "has this member"},
	{"==", anyCedar, "is"},
	{"!=", anyCedar, "is not"},
	{"<", ordered, "is below"},
	{"<=", ordered, "is at most"},
	{">", ordered, "is above"},
	{">=", ordered, "is at least"},
	{"like", cedarString, "matches, where * is any text"},
	{"in", cedarEntity, "is one of"},
	{"is", cedarEntity, "is of this type"},
}

var arithmetic = []string{"+", "-", "*"}

func isRelation(text string) bool {
	for _, relation := range cedarRelations {
		if relation.text == text {
			return true
		}
	}
	return false
}
