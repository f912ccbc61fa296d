package policy

import (
	"time"

	"github.com/cedar-policy/cedar-go/types"
	"github.com/cedar-policy/cedar-go/x/exp/ast"
	"github.com/cedar-policy/cedar-go/x/exp/eval"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// toCedar converts directly: in Cedar's own JSON, a caller could pass an entity off as data.
// It returns nil if value holds a number that Cedar cannot represent.
func toCedar(value jsonval.Value) types.Value {
	switch value := value.(type) {
	case string:
		return types.String(value)
	case bool:
		return types.Boolean(value)
	case jsonval.Number:
		return toNumber(value)
	case jsonval.Array:
		return toSet(value)
	case jsonval.Object:
		return toRecord(value)
	}
	return nil
}

// toNumber returns nil for a number that Cedar cannot represent, and for one with more digits than a float64 keeps:
// a policy would see one value, and the server might read another.
func toNumber(number jsonval.Number) types.Value {
	if long, fits := number.Int64(); fits {
		return types.Long(long)
	}
	if decimal, err := types.ParseDecimal(number.String()); err == nil && !number.IsRounded() {
		return decimal
	}
	return nil
}

func toSet(array jsonval.Array) types.Value {
	items := make([]types.Value, 0, len(array))
	for _, item := range array {
		if converted := toCedar(item); converted != nil {
			items = append(items, keyOf(converted))
		} else if item != nil {
			return nil
		}
	}
	return types.NewSet(items...)
}

func toRecord(object jsonval.Object) types.Value {
	members := make(types.RecordMap, len(object))
	for name, member := range object {
		if converted := toCedar(member); converted != nil {
			members[types.String(name)] = converted
		} else if member != nil {
			return nil
		}
	}
	return types.NewRecord(members)
}

func timeRecord(at time.Time) types.Record {
	at = at.UTC()
	return types.NewRecord(types.RecordMap{
		"unix": types.Long(at.Unix()), "hour_utc": types.Long(at.Hour()), "weekday": types.Long((at.Weekday()+6)%7 + 1),
	})
}

// CanParse reports whether a Cedar function such as decimal or ip accepts text.
func CanParse(function, text string) bool {
	_, err := eval.Eval(ast.NewExtensionCall(types.Path(function), ast.String(text)).AsIsNode(), eval.Env{})
	return err == nil
}

// CanRepresent reports whether Cedar can represent every number in a value.
func CanRepresent(value jsonval.Value) bool {
	return !jsonval.HasNumber(value, func(number jsonval.Number) bool { return toNumber(number) == nil })
}
